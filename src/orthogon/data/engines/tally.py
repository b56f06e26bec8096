"""One group-by in the engine, and its cells as Outcomes that the ordinary metrics read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.engines.census import CHANCE, SAID, SPLIT, TARGET, TRUTH, WEIGHT, own_chance
from orthogon.data.engines.hashing import HASH, as_key, hashed
from orthogon.data.engines.native import ROW, Lazy, added, fetched
from orthogon.data.roles import SPLITS
from orthogon.errors import InputError
from orthogon.stats.agreement import Agreement
from orthogon.stats.blocks import MOST_BLOCKS
from orthogon.stats.losses import (
    ROUNDING,
    Brier,
    Cost,
    Distance,
    Explained,
    LogLoss,
    Percentage,
    TopK,
)
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.ranking import AveragePrecision, RocAuc
from orthogon.stats.tallies import Count, Ratio

REGION = "region"

_MOST_CELLS, _MOST_GROUPS, _TINY = 2_000_000, 4096, float(np.finfo(float).eps)
# Bins on each side of the median score: alone, and when one more thing divides the rows.
_SCORE_BINS = (32_768, 256)


@dataclass(frozen=True, eq=False)
class Tally:
    """Entries that stand for like rows: their keys, and each model's outcomes on them."""

    keys: pl.DataFrame
    models: list[Outcomes]

    def where(self, chosen: pl.Expr, model: int = 0) -> Outcomes:
        return self.models[model].take(np.flatnonzero(self.keys.select(chosen).to_series()))


def tally(
    frames: Sequence[Lazy],
    dataset: Dataset,
    metric: Metric,
    extra: Mapping[str, nw.Expr] | None = None,
    suffixes: Sequence[str] = ("",),
) -> Tally | None:
    """Count coded rows for a metric, by split and by `extra` keys. None if it has no tally.

    Each model's answers are in the columns with one of the `suffixes`.
    """
    metric, extra, roles = metric.pooled, extra or {}, dataset.roles
    if roles.time and not roles.group:
        if not all(_is_ordered(frame, roles.time) for frame in frames):
            return None
        extra = {**extra, "period": _period(dataset, roles.time)}
    plan = _plan(metric, dataset, suffixes, len(extra) + bool(roles.group) + bool(roles.weight))
    if plan is None:
        return None
    keys = {SPLIT: nw.col(SPLIT), TARGET: nw.col(TARGET), **extra, **plan[0]}
    if roles.weight:
        keys["heft"] = _bin(nw.col(WEIGHT), 32)
    counted = [_cells(frame, dataset, keys, plan[1]) for frame in frames]
    cells = pl.concat(counted, how="vertical_relaxed")
    if "undefined" in cells and cells["undefined"].any():
        raise InputError(f"mape divides by the label, which is 0 in {dataset.name}. Choose mae.")
    if cells.height > _MOST_CELLS:
        return None
    cells = cells.sort(cells.columns)  # Engines answer in any order, and sums depend on it.
    return _entries(cells, dataset, metric, len(suffixes), len(plan[1]))


def _plan(
    metric: Metric, dataset: Dataset, suffixes: Sequence[str], dividers: int
) -> tuple[dict[str, nw.Expr], list[nw.Expr]] | None:
    """The keys that the metric needs, and the numbers whose sums and cross-products it needs."""
    truth = nw.col(TRUTH)
    if isinstance(metric, Ratio | Agreement | Count | Cost):
        return {TRUTH: truth} | {f"k{m}": nw.col(SAID + s) for m, s in enumerate(suffixes)}, []
    if isinstance(metric, RocAuc | AveragePrecision):
        level = dividers + len(suffixes) - 1
        if dataset.positive is None or level >= len(_SCORE_BINS):
            return None
        scores = (_score_bin(dataset, suffix, _SCORE_BINS[level]) for suffix in suffixes)
        return {TRUTH: truth} | {f"k{m}": score for m, score in enumerate(scores)}, []
    if not isinstance(metric, Distance | Percentage | LogLoss | Brier | TopK):
        return None
    losses = [_loss(metric, dataset, suffix) for suffix in suffixes]
    if isinstance(metric, TopK):
        return {f"k{m}": loss for m, loss in enumerate(losses)}, losses
    # The sums make the mean and variance exact. The bins keep the median and the skew.
    keys = {"size": _bin(nw.sum_horizontal(*losses), 1 if _has_many_groups(dataset) else 8)}
    has_units = dataset.roles.group or dataset.roles.time
    if len(losses) == 2 and not has_units:
        keys["lead"] = _bin((losses[0] - losses[1]).abs(), 1) * 2 + (losses[0] > losses[1]).cast(
            nw.Int64
        )
    if isinstance(metric, Percentage):
        keys["undefined"] = truth == 0
    if isinstance(metric, Explained):
        centred = truth - float(np.nanmedian(dataset.truth))
        far = _bin(centred.abs(), 8) * 2 + (centred > 0).cast(nw.Int64)
        return keys | ({} if has_units else {"far": far}), [*losses, centred]
    return keys, losses


def _loss(metric: Metric, dataset: Dataset, suffix: str) -> nw.Expr:
    truth, n_classes = nw.col(TRUTH), len(dataset.classes)
    if isinstance(metric, Distance | Percentage):
        miss = (truth - nw.col(SAID + suffix)).abs()
        size = truth.abs() + float(np.nanmedian(np.abs(dataset.truth)))
        miss = nw.when(miss <= size * ROUNDING).then(0.0).otherwise(miss)
        if isinstance(metric, Percentage):
            return miss / nw.when(truth != 0).then(truth.abs())
        return miss if metric.power == 1 else miss * miss
    chances = [nw.col(f"{CHANCE}{code}{suffix}") for code in range(n_classes)]
    own = own_chance(n_classes, suffix)
    if isinstance(metric, LogLoss):
        return 0 - own.clip(_TINY, 1 - _TINY).log()
    if isinstance(metric, TopK):
        ahead = ((p > own) | ((p == own) & (truth < code)) for code, p in enumerate(chances))
        return (added([a.cast(nw.Int64) for a in ahead]) >= metric.k).cast(nw.Float64)
    squares = added([chance * chance for chance in chances]) - 2 * own + 1
    return squares / (2 if n_classes == 2 else 1)


def _bin(values: nw.Expr, fineness: int) -> nw.Expr:
    return (values.clip(1e-30, 1e300).log() * fineness).floor().cast(nw.Int64)


def _score_bin(dataset: Dataset, suffix: str, bins: int) -> nw.Expr:
    """Log odds, centred and scaled by the sample, and squeezed between -1 and 1."""
    assert dataset.predictions and dataset.predictions.probabilities is not None
    seen = np.clip(dataset.predictions.probabilities[:, dataset.positive], 1e-300, 1 - _TINY)
    low, centre, high = np.nanquantile(np.log(seen / (1 - seen)), [0.1, 0.5, 0.9]).tolist()
    chance = nw.col(f"{CHANCE}{dataset.positive}{suffix}").clip(1e-300, 1 - _TINY)
    odds: nw.Expr = ((chance / (1 - chance)).log() - centre) / ((high - low) / 2 or 1.0)
    return (odds / (odds.abs() + 1) * bins).floor().cast(nw.Int64)


def _is_ordered(frame: Lazy, name: str) -> bool:
    """Whether the engine can put a column's times in order, which it cannot if they are text."""
    kind = frame.collect_schema().get(name)
    return kind is not None and (kind.is_numeric() or kind in (nw.Date, nw.Datetime))


def _period(dataset: Dataset, name: str) -> nw.Expr:
    """How many cuts in time lie before each row. They part each split's sample into blocks."""
    splits = (dataset.frame[name][dataset.rows(split)].drop_nulls().sort() for split in SPLITS)
    cuts = {cut for own in splits for cut in own.gather_every(len(own) // MOST_BLOCKS + 1)}
    passed = [(nw.col(name) >= cut).cast(nw.Int16) for cut in sorted(cuts)]
    return added(passed).fill_null(-1) if passed else nw.lit(0)


def _has_many_groups(dataset: Dataset) -> bool:
    return dataset.groups is not None and np.unique(dataset.groups).size > _MOST_GROUPS // 2


def _cells(
    frame: Lazy, dataset: Dataset, keys: Mapping[str, nw.Expr], numbers: Sequence[nw.Expr]
) -> pl.DataFrame:
    if group := dataset.roles.group:
        # Many groups are pooled at random, which leaves the variance of their sum as it was.
        is_many = _has_many_groups(dataset)
        frame = hashed(frame, group) if is_many else frame
        unit = (nw.col(HASH) % _MOST_GROUPS).cast(nw.String) if is_many else as_key(frame, group)
        keys = {
            **keys,
            "unit": unit,
            "alone": nw.when(unit.is_null()).then(nw.col(ROW) % _MOST_GROUPS),
        }
    frame = frame.select(WEIGHT, **keys, **{f"x{i}": x for i, x in enumerate(numbers)})
    weight, pairs = nw.col(WEIGHT), combinations_with_replacement(range(len(numbers)), 2)
    sums = {f"s{i}": weight * nw.col(f"x{i}") for i in range(len(numbers))}
    sums |= {f"s{i}_{j}": weight * nw.col(f"x{i}") * nw.col(f"x{j}") for i, j in pairs}
    groups = frame.select(*keys, WEIGHT, **sums).group_by(*keys)
    totals = (nw.col(name).sum().cast(nw.Float64) for name in (WEIGHT, *sums))
    return fetched(groups.agg(*totals, count=nw.len()).head(_MOST_CELLS + 1))


def _points(cells: pl.DataFrame, k: int) -> Array:
    """For each cell, 2k points whose mean and covariance are those of its rows' k numbers."""
    weights = cells[WEIGHT].replace(0, 1).to_numpy()
    means = np.column_stack([cells[f"s{i}"] for i in range(k)]) / weights[:, None]
    products = np.array([[cells[f"s{min(i, j)}_{max(i, j)}"] for i in range(k)] for j in range(k)])
    sizes, axes = np.linalg.eigh((products / weights).T - means[:, None] * means[:, :, None])
    steps = (axes * np.sqrt(k * np.maximum(sizes, 0))[:, None]).swapaxes(1, 2)
    return np.asarray(means[:, None] + np.concatenate([steps, -steps], axis=1)).reshape(-1, k)


def _entries(cells: pl.DataFrame, dataset: Dataset, metric: Metric, models: int, k: int) -> Tally:
    points, copies = (_points(cells, k), 2 * k) if k else (None, 1)
    cells = cells[np.repeat(np.arange(cells.height), copies)]
    truth = cells[TRUTH].to_numpy() if points is None else points[:, -1]
    shared = Outcomes(
        truth if k == 0 or isinstance(metric, Explained) else np.zeros(len(truth), int),
        Predictions(truth),
        len(dataset.classes),
        dataset.positive,
        weights=cells[WEIGHT].to_numpy() / copies,
        groups=_codes(cells, "unit", "alone") if "unit" in cells else None,
        regions=_codes(cells, REGION) if REGION in cells else None,
        times=cells["period"].to_numpy() if "period" in cells else None,
        counts=cells["count"].to_numpy() / copies,
    )
    if points is not None:
        return Tally(cells, [replace(shared, losses=points[:, m]) for m in range(models)])
    said = [cells[f"k{m}"].to_numpy() for m in range(models)]
    answers = [
        Predictions(s, np.column_stack([s, s]) if metric.needs_probabilities else None)
        for s in said
    ]
    return Tally(cells, [replace(shared, predictions=each) for each in answers])


def _codes(cells: pl.DataFrame, *names: str) -> Array:
    return cells.select(pl.struct(names).rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()
