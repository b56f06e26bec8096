"""What a metric's numbers mean, apart from how they are computed. Free of NumPy."""

import re
from dataclasses import dataclass

from orthogon.errors import InputError, suggestion


@dataclass(frozen=True)
class Scale:
    """A metric's name, the way it runs, its perfect value, and whether it reads as a percentage."""

    name: str
    higher_is_better: bool
    perfect: float
    is_rate: bool

    @property
    def sign(self) -> int:
        """Multiplies a difference in the metric's units into a loss."""
        return -1 if self.higher_is_better else 1

    def loss(self, value: float) -> float:
        """How far a value is from perfect.

        >>> Scale("accuracy", True, 1.0, True).loss(0.75)
        0.25
        """
        return self.sign * (value - self.perfect)


ERROR = Scale("error", higher_is_better=False, perfect=0.0, is_rate=True)

_SCORES = ("accuracy", "balanced-accuracy", "specificity", "roc-auc", "average-precision")
_MISTAKES = ("error", "balanced-error", "false-positive-rate", "false-negative-rate", "mape")
_AMOUNTS = ("false-positives", "false-negatives", "log-loss", "brier", "cost", "mae", "mse", "rmse")
_AVERAGED = [
    name + average
    for name in ("precision", "recall", "f1")
    for average in ("", "-macro", "-micro", "-weighted")
]
SCALES = {
    **{name: Scale(name, False, 0.0, True) for name in _MISTAKES},
    **{name: Scale(name, True, 1.0, True) for name in (*_SCORES, *_AVERAGED)},
    **{name: Scale(name, False, 0.0, False) for name in _AMOUNTS},
    **{name: Scale(name, True, 1.0, False) for name in ("r2", "mcc", "kappa")},
}
_ALIASES = {
    "acc": "accuracy",
    "ap": "average-precision",
    "auc": "roc-auc",
    "auroc": "roc-auc",
    "brier-score-loss": "brier",
    "cohen-kappa": "kappa",
    "cross-entropy": "log-loss",
    "error-rate": "error",
    "fn": "false-negatives",
    "fnr": "false-negative-rate",
    "fp": "false-positives",
    "fpr": "false-positive-rate",
    "logloss": "log-loss",
    "matthews-corrcoef": "mcc",
    "mean-absolute-error": "mae",
    "mean-absolute-percentage-error": "mape",
    "mean-squared-error": "mse",
    "pr-auc": "average-precision",
    "r²": "r2",
    "root-mean-squared-error": "rmse",
    "sensitivity": "recall",
    "tpr": "recall",
}
F_BETA = re.compile(r"f(\d+(?:\.\d+)?)(?:-(macro|micro|weighted))?")
TOP_K = re.compile(r"top-?([1-9]\d*)(?:-accuracy|(-error))?")


def find_scale(name: str) -> Scale | None:
    """The scale of the metric with this name, in any case and with - or _, if there is one."""
    key = re.sub(r"[\s_]+", "-", name.strip().casefold()).removesuffix("-score")
    key = re.sub(r"^(macro|micro|weighted)-(.+)", r"\2-\1", key)
    key = _ALIASES.get(key, key)
    if top := TOP_K.fullmatch(key):
        is_error = bool(top[2])
        return Scale(f"top-{top[1]}{top[2] or ''}", not is_error, float(not is_error), True)
    if (beta := F_BETA.fullmatch(key)) and float(beta[1]) > 0:
        return Scale(key, True, 1.0, True)
    return SCALES.get(key)


def get_scale(name: str) -> Scale:
    """The scale of a metric by name. F-beta is `f2` or `f0.5`, and top-k accuracy is `top-5`.

    >>> get_scale("Macro_F1")
    Scale(name='f1-macro', higher_is_better=True, perfect=1.0, is_rate=True)
    """
    if scale := find_scale(name):
        return scale
    hint = suggestion(name, [*SCALES, "f2", "top-5"])
    raise InputError(f"There is no metric {name!r}. {hint} For your own, give FILE.py:NAME.")
