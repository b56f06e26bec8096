"""The metrics by name."""

from collections.abc import Callable
from typing import cast

from orthogon.stats.agreement import Agreement
from orthogon.stats.losses import Brier, Cost, Distance, Explained, LogLoss, Percentage, TopK
from orthogon.stats.metric import Metric
from orthogon.stats.ranking import AveragePrecision, RocAuc
from orthogon.stats.scale import F_BETA, TOP_K, Scale, get_scale
from orthogon.stats.tallies import Average, Count, Ratio, Terms

__all__ = ["REGRESSION", "Metric", "default_metric", "get_metric"]

REGRESSION = ("mae", "mse", "rmse", "mape", "r2")

_ACTUAL: Terms = (1, 0, 1, 0)
_OTHERS: Terms = (0, 1, 0, 1)
_RATIOS: dict[str, tuple[Terms, Terms, Average | None]] = {
    "error": ((0, 0, 1, 0), _ACTUAL, "micro"),
    "accuracy": ((1, 0, 0, 0), _ACTUAL, "micro"),
    "balanced-error": ((0, 0, 1, 0), _ACTUAL, "macro"),
    "balanced-accuracy": ((1, 0, 0, 0), _ACTUAL, "macro"),
    "precision": ((1, 0, 0, 0), (1, 1, 0, 0), None),
    "recall": ((1, 0, 0, 0), _ACTUAL, None),
    "specificity": ((0, 0, 0, 1), _OTHERS, None),
    "false-positive-rate": ((0, 1, 0, 0), _OTHERS, None),
    "false-negative-rate": ((0, 0, 1, 0), _ACTUAL, None),
}
_MAKERS: dict[str, Callable[[Scale], Metric]] = {
    "false-positives": lambda scale: Count(scale, _ratio(get_scale("false-positive-rate"))),
    "false-negatives": lambda scale: Count(scale, _ratio(get_scale("false-negative-rate"))),
    "mcc": lambda scale: Agreement(scale, is_correlation=True),
    "kappa": lambda scale: Agreement(scale, is_correlation=False),
    "roc-auc": RocAuc,
    "average-precision": AveragePrecision,
    "log-loss": LogLoss,
    "brier": Brier,
    "cost": lambda scale: Cost(scale, ()),
    "mae": lambda scale: Distance(scale, 1),
    "mse": lambda scale: Distance(scale, 2),
    "rmse": lambda scale: Distance(scale, 2, is_root=True),
    "mape": Percentage,
    "r2": lambda scale: Explained(scale, 2),
}


def get_metric(name: str) -> Metric:
    """A built-in metric.

    >>> get_metric("ROC_AUC").needs_probabilities
    True
    """
    scale = get_scale(name)
    if top := TOP_K.fullmatch(scale.name):
        return TopK(scale, int(top[1]))
    return _MAKERS.get(scale.name, _ratio)(scale)


def default_metric(n_classes: int) -> Metric:
    """Error for classes, and RMSE for numbers.

    >>> default_metric(0).scale.name
    'rmse'
    """
    return get_metric("error" if n_classes else "rmse")


def _ratio(scale: Scale) -> Ratio:
    if scale.name in _RATIOS:
        return Ratio(scale, *_RATIOS[scale.name])
    name, _, suffix = scale.name.partition("-")
    average = cast("Average | None", suffix or None)
    if beta := F_BETA.fullmatch(name):
        square = float(beta[1]) ** 2
        return Ratio(scale, (1 + square, 0, 0, 0), (1 + square, 1, square, 0), average)
    return Ratio(scale, *_RATIOS[name][:2], average)
