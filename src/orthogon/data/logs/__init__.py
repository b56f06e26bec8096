"""Training logs of Keras, Lightning, Hugging Face or anything else, as curves."""

from orthogon.data.logs.reading import Curve, Log, read_logs

__all__ = ["Curve", "Log", "read_logs"]
