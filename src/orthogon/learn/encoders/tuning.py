"""Training the top of an encoder together with its probe, in the loop that trains every net."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn import functional

from orthogon.data.dataset import Dataset
from orthogon.learn.encoders.body import body_of
from orthogon.learn.encoders.embedded import encoder_of
from orthogon.learn.encoders.embedding import BATCH, items_of
from orthogon.learn.encoders.source import find_encoder
from orthogon.learn.nets.learner import FittedNet
from orthogon.learn.nets.loop import train
from orthogon.learn.nets.network import Network
from orthogon.learn.nets.recipe import Recipe
from orthogon.stats.outcomes import Array

_TOP = 1 / 3
_RATES = {"text": 1e-4, "image": 2e-5, "audio": 5e-5}
_ROWS_SEEN = {"text": 3000, "image": 400, "audio": 300}  # Sets the epochs, by what a row costs.
_MOST_EPOCHS = 4

# From row numbers and the encoder's weights, how far each input of the head has moved.
Drift = Callable[[list[int], dict[str, Tensor]], Tensor]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Tuning(Network):
    """A head on a live encoder. A row holds the head's inputs while frozen, then its number."""

    top: dict[str, Tensor]
    drift: Drift

    @property
    def parameters(self) -> list[Tensor]:
        return [*super().parameters, *self.top.values()]

    def __call__(self, rows: Tensor, dropout: float = 0, rng: Generator | None = None) -> Tensor:
        moved = self.drift(rows[:, -1].long().tolist(), self.top)
        return super().__call__(rows[:, :-1] + moved, dropout, rng)

    def evaluate(self, rows: Tensor) -> Tensor:
        """With no rows held out this is asked only before training, when nothing has moved."""
        with torch.no_grad():
            return super().__call__(rows[:, :-1])

    def copy(self, device: torch.device | str) -> _Tuning:
        top = {name: one.detach().to(device, copy=True) for name, one in self.top.items()}
        head = super().copy(device)
        return replace(self, weights=head.weights, biases=head.biases, top=top)


def tuned(head: FittedNet, rows: Dataset, seed: int) -> tuple[FittedNet, dict[str, Array]]:
    """The head and the encoder's top weights, after training both on these embedded rows."""
    encoder = find_encoder(str(encoder_of(rows)))
    body, encoding, examples = body_of(encoder), head.inputs.encoding, head.examples(rows)
    first, width = sum(map(len, encoding.levels.values())), examples.inputs.shape[1]
    blocks = encoding.vector_blocks(rows)

    def drift(numbers: list[int], top: dict[str, Tensor]) -> Tensor:
        moves = []
        for column in encoder.columns(rows):
            now = body(items_of(encoder.kind, rows.frame[column][numbers].to_list()), top)
            block, frozen = blocks[column], torch.tensor(rows.vectors[column][numbers])
            move = (now - frozen.to(now.device)) / float(encoding.spread[block.start])
            moves.append(functional.pad(move, (first + block.start, width - first - block.stop)))
        return torch.stack(moves).sum(dim=0)

    linear = Network.of(head.tensors, head.activation, head.heads, None)
    start = _Tuning(**vars(linear), top=body.top(_TOP), drift=drift)
    epochs = int(np.clip(round(_ROWS_SEEN[encoder.kind] / len(rows)), 1, _MOST_EPOCHS))
    recipe = Recipe(epochs=epochs, batch_size=BATCH, learning_rate=_RATES[encoder.kind], patience=0)
    numbered = torch.cat([examples.inputs, torch.arange(len(rows))[:, None]], dim=1)
    network = train(start, recipe, replace(examples, inputs=numbered), None, seed).network
    assert isinstance(network, _Tuning)
    weights = {name: one.numpy() for name, one in network.top.items()}
    return replace(head, tensors=network.tensors(), history=[]), weights
