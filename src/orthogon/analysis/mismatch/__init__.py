"""Why a model does worse on target rows than on unseen source rows."""

from orthogon.analysis.mismatch.explanation import FEWEST_ROWS, divisible, explain_mismatch
from orthogon.analysis.mismatch.result import Cause, Mismatch, Shift
from orthogon.analysis.mismatch.sides import has_label

__all__ = [
    "FEWEST_ROWS",
    "Cause",
    "Mismatch",
    "Shift",
    "divisible",
    "explain_mismatch",
    "has_label",
]
