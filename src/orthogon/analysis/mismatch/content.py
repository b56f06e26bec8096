"""How much each text, image or sound resembles the target, beyond its readable properties."""

import numpy as np
import polars as pl

from orthogon.analysis.mismatch.bins import Binned
from orthogon.analysis.mismatch.sides import Sides
from orthogon.data.words import hashed_words
from orthogon.stats.outcomes import Array

_MOST_FITTED = 1500
_WORDS = 2**16
_WORDINGS = ["words of the source", "words of both", "words of the target"]


def content_scores(sides: Sides, source: Array) -> dict[str, Array]:
    """A score a row for each such column, learned on the other fold, with classes matched."""
    rows, weights = sides.rows, source + sides.target
    texts = [name for name, kind in rows.roles.features.items() if kind == "text"]
    by_words = {name: _by_words(rows.frame[name], sides, weights) for name in texts}
    return by_words | {name: _by_vectors(v, sides, weights) for name, v in rows.vectors.items()}


def wording(name: str, scores: Array) -> Binned:
    """A text column by its scores, so that new words are not put down to its length."""
    thirds = np.searchsorted(np.quantile(scores, [1 / 3, 2 / 3]), scores)
    return Binned.of(pl.Series(name, _WORDINGS).gather(thirds))


def _by_vectors(vectors: Array, sides: Sides, weights: Array) -> Array:
    """Ridge regression of the side on the features."""
    scores, centred = np.zeros(len(vectors)), vectors - vectors.mean(axis=0)
    for held in (sides.folds, ~sides.folds):
        rows = np.flatnonzero(~held)
        rows = rows[:: 1 + len(rows) // _MOST_FITTED]
        weighted = centred[rows].T * weights[rows].astype(np.float32)
        gram = weighted @ centred[rows]
        gram += np.eye(len(gram)) * (np.trace(gram) / len(gram) + 1e-9)
        scores[held] = centred[held] @ np.linalg.solve(
            gram, weighted @ (sides.is_target[rows] - 0.5)
        )
    return scores


def _by_words(texts: pl.Series, sides: Sides, weights: Array) -> Array:
    """Naive Bayes on the words that each text holds."""
    row, hashes = hashed_words(texts)
    word = (hashes % _WORDS).astype(int)
    scores, smoothing = np.zeros(len(texts)), weights.mean() / 2
    for held in (sides.folds, ~sides.folds):
        counts = [
            np.bincount(word, (weights * ~held * side)[row], _WORDS)
            for side in (~sides.is_target, sides.is_target)
        ]
        totals = [count.sum() + 1e-300 for count in counts]
        odds = np.log((counts[1] * totals[0] / totals[1] + smoothing) / (counts[0] + smoothing))
        scores[held] = np.bincount(row, odds[word], len(texts))[held]
    return np.asarray(scores / np.sqrt(np.bincount(row, minlength=len(texts)) + 1))
