"""Pre-training on the user's own source dataset."""

from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Roles
from orthogon.data.splitting import hold_out
from orthogon.data.splitting.copies import find_copies
from orthogon.errors import InputError, listing
from orthogon.learn.nets.learner import FittedNet, Net
from orthogon.learn.runner import Trial
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Array, Predictions
from orthogon.stats.paired import gain
from orthogon.strategy.studies.experiment import Experiment

_HELD_SHARE = 0.1
_FEWEST_ROWS = 50
_ROWS_SEEN = 150_000  # Sets the epochs, so that a large source is passed over less often.


def like_target(source: Dataset, target: Dataset) -> Dataset:
    """The source's training rows, with just the inputs of the target."""
    wanted, own = target.roles.features, source.roles.features
    constant = source.roles.blank
    lacking = [n for n, kind in wanted.items() if own.get(n) != kind and n not in constant]
    if lacking:
        raise InputError(
            f"Inputs of {target.name} that {source.name} lacks, or holds as another kind: "
            f"{listing(lacking)}. Transfer needs the same inputs; --ignore the rest."
        )
    source = replace(source, roles=replace(source.roles, features=wanted), native=None)
    return source if source.splits is None else source.take(source.rows("train"))


def pretrained(experiment: Experiment, source: Dataset, net: Net) -> tuple[FittedNet, int, bool]:
    """A net trained on the source, the rows behind it, and whether it learned anything there."""
    setting = experiment.setting
    rows = _unlike_dev(source, setting.dataset.take(setting.dev))
    if copies := len(source) - len(rows):
        setting.notes.append(f"Left out of the source for copying a dev row: {copies:,} rows.")
    if len(rows) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(rows)} training rows of {source.name} copy no dev row. "
            f"Pre-training needs at least {_FEWEST_ROWS}."
        )
    kept, held = hold_out(source, rows, _HELD_SHARE, setting.seed)
    net = net.turned({"epochs": int(np.clip(_ROWS_SEEN // len(kept), 2, 40))})
    trial = Trial(net, kept, held, setting.seed, keep=True, dataset=source)
    (attempt,) = experiment.runner.run([trial], f"Pre-training on {len(kept):,} source rows")
    if not (attempt.predictions and isinstance(attempt.predictor, FittedNet)):
        why = attempt.error or "The budget ended first. Raise --budget"
        raise InputError(f"Pre-training on {source.name} did not finish. {why}.")
    return attempt.predictor, len(kept), _beats_a_guess(source, kept, held, attempt.predictions)


def _unlike_dev(source: Dataset, dev: Dataset) -> Array:
    names = list(source.roles.features)
    frame = pl.concat([dev.frame[names], source.frame[names]], how="vertical_relaxed")
    both = replace(
        dev.take(np.zeros(frame.height, np.intp)),
        frame=frame,
        roles=Roles(None, source.roles.features),
        vectors={name: np.vstack([own, source.vectors[name]]) for name, own in dev.vectors.items()},
    )
    return np.flatnonzero(find_copies(both, np.arange(len(both))).first[len(dev) :] >= len(dev))


def _beats_a_guess(source: Dataset, kept: Array, held: Array, said: Predictions) -> bool:
    """Classes are judged by balanced error, which a net can lower even where one class rules."""
    metric = get_metric("balanced-error" if source.classes else "mse")
    guess = np.full(len(held), 0 if source.classes else source.truth[kept].mean())
    if source.classes and said.probabilities is not None:
        shares = np.bincount(source.truth[kept], minlength=len(source.classes)) + 1
        said = Predictions((said.probabilities / shares).argmax(axis=1))
    found = gain(metric, source.outcomes(held, Predictions(guess)), source.outcomes(held, said))
    return bool(found and found.low > 0)
