import os
import sys

import joblib
import numpy as np
import pytest

import orthogon
from orthogon.data.load import load
from orthogon.errors import InputError
from orthogon.learn.builtin import Builtin
from orthogon.learn.cluster import on_cluster
from orthogon.learn.runner import Runner, Trial
from orthogon.learn.user import UserFunction

X = np.random.default_rng(0).normal(size=(300, 2))
ROWS = load(X, X[:, 0] > 0)


def trials(*learners):
    return [Trial(each, np.arange(200), np.arange(200, 300)) for each in learners]


@pytest.fixture(scope="module")
def address():
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
            env={"OMP_NUM_THREADS": "4"},
        ) as cluster,
    ):
        yield cluster.scheduler_address


def test_two_dask_workers_give_the_result_of_one_process(address):
    options = {"model": "linear", "budget": "10m"}
    there = orthogon.diagnose(X, X[:, 0] * X[:, 1] > 0, scheduler=address, **options)
    here = orthogon.diagnose(X, X[:, 0] * X[:, 1] > 0, jobs=1, **options)
    assert there.trials
    assert vars(there.ladder) == vars(here.ladder)
    assert (there.trials, there.verdict) == (here.trials, here.verdict)


def test_train_brings_its_model_back_from_the_cluster(address):
    there, here = (
        orthogon.train(X, X[:, 0] > 0, set="learner=linear", **where)
        for where in ({"scheduler": address}, {"jobs": 1})
    )
    assert there.ladder == here.ladder
    np.testing.assert_allclose(there.trained.predict_proba(X), here.trained.predict_proba(X))


def test_a_lost_worker_costs_only_its_own_trial_and_each_trial_has_one_thread(address):
    def tell(features, labels):
        from threadpoolctl import threadpool_info

        raise RuntimeError(f"{os.getpid()} {max(x['num_threads'] for x in threadpool_info())} ")

    learners = UserFunction(lambda x, y: os._exit(1)), Builtin("linear"), UserFunction(tell)
    with on_cluster(address):
        died, done, told = Runner(ROWS, 600).run(trials(*learners))
    assert died.error == "its process died"
    assert np.mean(done.predictions.values == ROWS.truth[200:]) > 0.9
    process, threads = map(int, told.error.split()[1:3])
    assert (process != os.getpid(), threads) == (True, 1)


def test_a_malformed_address_is_refused():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="Check --scheduler"):
        orthogon.diagnose(X, X[:, 0] > 0, scheduler="nonsense://127.0.0.1:1")


def test_trials_in_threads_give_standard_output_back():
    before = sys.stdout, os.fstat(1).st_ino
    with joblib.parallel_config("threading", n_jobs=3):
        attempts = Runner(ROWS, 600).run(trials(*[Builtin("linear")] * 6))
    assert all(attempt.predictions for attempt in attempts)
    assert (sys.stdout, os.fstat(1).st_ino) == before
