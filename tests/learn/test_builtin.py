import numpy as np

from orthogon.data.load import load
from orthogon.learn.builtin import Builtin, default_learner


def test_a_forest_of_many_classes_is_kept_within_memory():
    rows = load({"x": np.arange(5000.0), "label": np.arange(5000) % 1000}, task="classification")
    forest = Builtin("forest").estimator(rows)
    assert forest.n_estimators * 2 * forest.max_leaf_nodes * 8 * 1000 < 1e9
    assert default_learner(rows).name == "mlp"
    few = load({"x": np.arange(5000.0), "label": np.arange(5000) % 10})
    assert default_learner(few).estimator(few).max_leaf_nodes is None
