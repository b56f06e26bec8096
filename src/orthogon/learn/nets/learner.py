"""Nets as learners. PyTorch is loaded only when one is trained or asked to predict."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.splitting import hold_out
from orthogon.errors import InputError
from orthogon.learn.builtin import Builtin
from orthogon.learn.nets.history import Epoch
from orthogon.learn.nets.inputs import Inputs
from orthogon.learn.nets.recipe import Recipe
from orthogon.learn.tasks import is_known
from orthogon.stats.outcomes import Array, Predictions

if TYPE_CHECKING:
    from orthogon.learn.nets.steps import Examples

NETS = {"net": "a PyTorch MLP", "convnet": "a small convolutional net"}

_INNER_SHARE = 0.1
FEWEST_FOR_INNER = 50
_FEWEST_STEPS = 16


def require_nets() -> None:
    """Say how to install the extra, if it is missing."""
    if not (find_spec("torch") and find_spec("safetensors")):
        raise InputError(
            "Nets need PyTorch and safetensors, which are not installed. "
            'In the orthogon folder, run: pip install ".[nets]"'
        )


@dataclass(frozen=True)
class Net:
    """One of `NETS`, with settings for the knobs of `Recipe`.

    Training ends with the last epoch that fits before `deadline`, a `time.time` reading.
    """

    name: str = "net"
    settings: Mapping[str, Any] = field(default_factory=dict)
    deadline: float = math.inf

    def recipe(self, rows: Dataset) -> Recipe:
        """The checked settings. Few rows get small batches, so that an epoch is worth something."""
        batch_size = int(np.clip(len(rows) // _FEWEST_STEPS, 1, Recipe.batch_size))
        return Recipe.of({"batch_size": batch_size, **self.settings})

    def fit(self, rows: Dataset, seed: int) -> FittedNet:
        require_nets()
        from orthogon.learn.nets.loop import train
        from orthogon.learn.nets.network import untrained

        recipe, held = self.recipe(rows), None
        if recipe.patience and len(rows) >= FEWEST_FOR_INNER:
            kept, inner = hold_out(rows, np.arange(len(rows)), _INNER_SHARE, seed)
            if len(kept) and len(inner):
                rows, held = rows.take(kept), rows.take(inner)
        inputs = Inputs.fit(rows, with_grid=self.name == "convnet")
        net = FittedNet(inputs, {}, recipe.activation).aimed_at(rows)
        examples = net.examples(rows)
        start = untrained(recipe, examples.inputs.shape[1], net.heads, inputs.shape, seed)
        held_out = net.examples(held) if held else None
        run = train(start, recipe, examples, held_out, seed, self.deadline)
        tensors = run.network.tensors()
        return replace(net, tensors=tensors, history=run.history, kept_epoch=run.kept_epoch)

    def knobs(self, rows: Dataset) -> tuple[str, Mapping[str, Any]]:
        return "mlp", asdict(self.recipe(rows))

    def turned(self, changes: Mapping[str, Any]) -> Net:
        return replace(self, settings={**self.settings, **changes})

    def how(self, changes: Mapping[str, Any]) -> str:
        return Builtin(self.name, self.settings).how(changes)


@dataclass(frozen=True, eq=False)
class FittedNet:
    """A trained net as plain arrays. Regression is learned on (truth - centre) / spread."""

    inputs: Inputs
    tensors: dict[str, Array]
    activation: str
    n_classes: int = 0
    centre: float = 0.0
    spread: float = 1.0
    history: list[Epoch] = field(default_factory=list)
    kept_epoch: int = 0

    @property
    def heads(self) -> tuple[int]:
        return (max(self.n_classes, 1),)

    def aimed_at(self, rows: Dataset) -> FittedNet:
        """For the label of these rows. Numbers are standardized, so that no unit rules a trunk."""
        known = rows.truth[is_known(rows)]
        if not len(known):
            raise ValueError(f"no training row has a label in {rows.roles.label!r}")
        if rows.classes:
            return replace(self, n_classes=len(rows.classes), centre=0.0, spread=1.0)
        return replace(
            self, n_classes=0, centre=float(known.mean()), spread=float(known.std()) or 1
        )

    def predict(self, rows: Dataset) -> Predictions:
        require_nets()
        import torch

        from orthogon.learn.nets.network import Network

        network = Network.of(self.tensors, self.activation, self.heads, self.inputs.shape)
        outputs = network.evaluate(torch.from_numpy(self.inputs.matrix(rows))).double()
        if self.n_classes:
            return Predictions.most_probable(outputs.softmax(dim=1).numpy())
        return Predictions(outputs[:, 0].numpy() * self.spread + self.centre)

    def examples(self, rows: Dataset) -> Examples:
        import torch

        from orthogon.learn.nets.steps import Examples

        labels = torch.tensor(rows.truth)
        labels = labels.long() if self.n_classes else ((labels - self.centre) / self.spread).float()
        weights = None
        if rows.weights is not None and rows.weights.any():
            weights = torch.tensor(rows.weights / rows.weights.mean()).float()
        return Examples(torch.from_numpy(self.inputs.matrix(rows)).contiguous(), [labels], weights)
