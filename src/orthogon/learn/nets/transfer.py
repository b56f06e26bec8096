"""A net that starts from one trained on another dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.nets.learner import FittedNet, Net

if TYPE_CHECKING:
    from orthogon.learn.nets.network import Network

_PROBE = {"learning_rate": 3e-3, "epochs": 60, "l2": 1e-3, "patience": 0}
_TUNING = {"learning_rate": 3e-4}


@dataclass(frozen=True, eq=False)
class FromSource:
    """Train a new last layer on the frozen `source`, and then, if `tuning` has settings, all of it.

    Attributes:
        classes: The source's. One that the new rows have too starts from what was learned of it.
    """

    source: FittedNet
    classes: tuple[str, ...]
    tuning: Mapping[str, Any] | None = None
    name: str = "probe"

    def fit(self, rows: Dataset, seed: int) -> FittedNet:
        from orthogon.learn.nets.loop import train

        net = self.source.aimed_at(rows)
        examples = net.examples(rows)
        trunk, head = self._parts(rows, net.heads)
        frozen = replace(examples, inputs=trunk.evaluate(examples.inputs))
        run = train(head, Net(settings=_PROBE).recipe(rows), frozen, None, seed)
        whole = replace(
            trunk,
            weights=[*trunk.weights[:-1], *run.network.weights],
            biases=[*trunk.biases[:-1], *run.network.biases],
            heads=net.heads,
        )
        if self.tuning is not None:
            recipe = Net(settings={**self.tuning, **_TUNING}).recipe(rows)
            run = train(whole, recipe, examples, None, seed)
            whole = run.network
        return replace(net, tensors=whole.tensors(), history=run.history, kept_epoch=run.kept_epoch)

    def _parts(self, rows: Dataset, heads: tuple[int]) -> tuple[Network, Network]:
        """The source with a last layer that passes its inputs on, and the head to train."""
        import torch

        from orthogon.learn.nets.network import Network

        source = self.source
        old = Network.of(source.tensors, source.activation, source.heads, source.inputs.shape)
        width = old.weights[-1].shape[1]
        weights, biases = torch.zeros(heads[0], width), torch.zeros(heads[0])
        for code in np.flatnonzero(np.isin(rows.classes, self.classes)):
            known = self.classes.index(rows.classes[code])
            weights[code], biases[code] = old.weights[-1][known], old.biases[-1][known]
        trunk = replace(
            old,
            weights=[*old.weights[:-1], torch.eye(width)],
            biases=[*old.biases[:-1], torch.zeros(width)],
        )
        return trunk, Network([weights], [biases], source.activation, heads)
