"""Predictions as the ledger keeps them: plain arrays, in an order that any copy of the rows has."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np

from orthogon.stats.outcomes import Array, Outcomes, Predictions


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model's outcomes on some rows, sorted by the rows' keys."""

    keys: Array
    classes: tuple[str, ...]
    outcomes: Outcomes

    @classmethod
    def of(cls, keys: Array, classes: tuple[str, ...], outcomes: Outcomes) -> Snapshot:
        order = np.argsort(keys)
        return cls(keys[order], classes, outcomes.take(order))

    def to_bytes(self) -> bytes:
        seen = self.outcomes
        # Class codes need a byte or two, and a project keeps thousands of runs.
        kind = np.min_scalar_type(-len(self.classes)) if self.classes else float
        arrays = {
            "keys": self.keys,
            "classes": np.array(self.classes, str),
            "truth": seen.truth.astype(kind),
            "values": seen.predictions.values.astype(kind),
            "probabilities": seen.predictions.probabilities,
            "positive": seen.positive,
            "weights": seen.weights,
            "groups": seen.groups,
            "times": seen.times,
        }
        file = BytesIO()
        present = {name: np.asarray(each) for name, each in arrays.items() if each is not None}
        np.savez(file, allow_pickle=False, **present)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Snapshot:
        arrays = dict(np.load(BytesIO(stored), allow_pickle=False))
        classes = tuple(arrays["classes"].tolist())
        truth, values = (arrays[n].astype(int if classes else float) for n in ("truth", "values"))
        outcomes = Outcomes(
            truth,
            Predictions(values, arrays.get("probabilities")),
            len(classes),
            int(arrays["positive"]) if "positive" in arrays else None,
            arrays.get("weights"),
            arrays.get("groups"),
            times=arrays.get("times"),
        )
        return cls(arrays["keys"], classes, outcomes)

    def predictions_for(self, keys: Array, classes: tuple[str, ...]) -> tuple[Array, Predictions]:
        """The places of those `keys` that it holds, and its answers there, coded as `classes`."""
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        held = np.flatnonzero(self.keys[places] == keys)
        said = self.outcomes.predictions.take(places[held])
        if self.classes == classes:
            return held, said
        codes = {name: code for code, name in enumerate(classes)}
        values = np.array([codes.get(name, -1) for name in self.classes])[said.values]
        return held[values >= 0], Predictions(values[values >= 0])
