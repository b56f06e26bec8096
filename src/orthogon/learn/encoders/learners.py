"""Learners that start from a pretrained encoder: a probe on it frozen, and fine-tuning."""

from dataclasses import dataclass, replace

from orthogon.data.dataset import Dataset
from orthogon.learn.builtin import Builtin
from orthogon.learn.encoders.embedded import encoder_of, probe_penalty
from orthogon.learn.encoders.embedding import run_encoder, with_encoder
from orthogon.learn.encoders.source import find_encoder
from orthogon.learn.learner import Predictor
from orthogon.learn.nets.learner import FittedNet, Net
from orthogon.stats.outcomes import Array, Predictions


@dataclass(frozen=True, eq=False)
class Encoded:
    """A predictor that was trained on embeddings, for rows that have none yet."""

    encoder: str
    inner: Predictor

    def predict(self, rows: Dataset) -> Predictions:
        return self.inner.predict(with_encoder(rows, self.encoder))


def self_contained(predictor: Predictor, rows: Dataset) -> Predictor:
    """The predictor, made to embed new rows if those that it learned from were embedded."""
    encoder = encoder_of(rows)
    return Encoded(encoder, predictor) if encoder else predictor


@dataclass(frozen=True)
class Probe:
    """A linear model on the embeddings of a frozen encoder."""

    encoder: str
    name: str = "probe"

    def fit(self, rows: Dataset, seed: int) -> Predictor:
        rows = with_encoder(rows, self.encoder)
        return self_contained(Builtin("linear").fit(rows, seed), rows)


@dataclass(frozen=True)
class FineTune:
    """Fit a probe, then train it together with the top of the encoder (LP-FT).

    A head that is still random would pull good features apart before it had learned to use them.
    """

    encoder: str
    name: str = "fine-tune"

    def fit(self, rows: Dataset, seed: int) -> FineTuned:
        from orthogon.learn.encoders.tuning import tuned

        rows = with_encoder(rows, self.encoder)
        l2 = probe_penalty(rows) / len(rows)
        probe = Net("net", {"depth": 0, "l2": l2, "patience": 0, "learning_rate": 0.01})
        return FineTuned(str(encoder_of(rows)), *tuned(probe.fit(rows, seed), rows, seed))


@dataclass(frozen=True, eq=False)
class FineTuned:
    """A head, and those of the encoder's weights that were trained with it."""

    encoder: str
    head: FittedNet
    weights: dict[str, Array]

    def predict(self, rows: Dataset) -> Predictions:
        encoder = find_encoder(self.encoder)
        vectors = {
            column: run_encoder(encoder, rows.frame[column].to_list(), self.weights)
            for column in encoder.columns(rows)
        }
        return self.head.predict(replace(rows, vectors={**rows.vectors, **vectors}))
