"""The goal: one metric to optimize, limits to meet, and a model's score against them."""

from orthogon.analysis.goal.scoring import MetricChoice, Scoring, aim, listed, meaning

__all__ = ["MetricChoice", "Scoring", "aim", "listed", "meaning"]
