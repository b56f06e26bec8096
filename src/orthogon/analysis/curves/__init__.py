"""What the curves of a training run say went wrong."""

from orthogon.analysis.curves.verdict import Run, judge_run

__all__ = ["Run", "judge_run"]
