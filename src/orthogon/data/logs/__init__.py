"""Training logs of Keras, Lightning, Hugging Face or anything else, as curves."""

from orthogon.data.logs.curves import Curve, Log
from orthogon.data.logs.reading import read_logs

__all__ = ["Curve", "Log", "read_logs"]
