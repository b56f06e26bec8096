"""A net as plain tensors: convolutions over a grid if there is one, then dense layers.

Every random draw comes from the run's own generator, so that runs side by side stay repeatable
and the user's global seed is left alone.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import torch
from torch import Generator, Tensor
from torch.nn import functional

from orthogon.learn.nets.recipe import Recipe
from orthogon.stats.outcomes import Array

Grid = tuple[int, int, int]

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": functional.gelu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Network:
    """Weights and biases by layer. A row starts with its grid (channels, height, width), if any."""

    weights: list[Tensor]
    biases: list[Tensor]
    activation: str
    heads: tuple[int, ...]
    grid: Grid | None = None

    @classmethod
    def of(
        cls,
        tensors: Mapping[str, Array],
        activation: str,
        heads: tuple[int, ...],
        grid: Grid | None,
    ) -> Network:
        """The network that gave these `tensors`."""
        weights, biases = (
            [torch.tensor(tensors[f"{layer}.{part}"]) for layer in range(len(tensors) // 2)]
            for part in ("weight", "bias")
        )
        return cls(weights, biases, activation, heads, grid)

    def tensors(self) -> dict[str, Array]:
        parts = {"weight": self.weights, "bias": self.biases}
        return {f"{n}.{part}": one.numpy() for part in parts for n, one in enumerate(parts[part])}

    @property
    def parameters(self) -> list[Tensor]:
        return [*self.weights, *self.biases]

    def __call__(self, rows: Tensor, dropout: float = 0, rng: Generator | None = None) -> Tensor:
        activate = _ACTIVATIONS[self.activation]
        *hidden, last = zip(self.weights, self.biases, strict=True)
        if self.grid:
            size = math.prod(self.grid)
            maps = rows[:, :size].reshape(-1, *self.grid)
            maps = maps.contiguous(memory_format=torch.channels_last)
            while hidden[0][0].ndim == 4:
                maps = functional.conv2d(maps, *hidden.pop(0), padding=1)
                maps = activate(functional.max_pool2d(maps, 2, ceil_mode=True))
            rows = torch.cat([maps.flatten(1), rows[:, size:]], dim=1)
        for layer in hidden:
            rows = activate(functional.linear(rows, *layer))
            if dropout:
                kept = torch.rand(rows.shape, generator=rng, device=rows.device) >= dropout
                rows = rows * (kept / (1 - dropout))
        return functional.linear(rows, *last)

    def evaluate(self, rows: Tensor) -> Tensor:
        """The outputs with no dropout, in bounded memory."""
        with torch.no_grad():
            return torch.cat([self(part) for part in torch.split(rows, _ROWS_AT_ONCE)])

    def copy(self, device: torch.device | str) -> Network:
        def copied(tensors: list[Tensor]) -> list[Tensor]:
            return [tensor.detach().to(device, copy=True) for tensor in tensors]

        return replace(self, weights=copied(self.weights), biases=copied(self.biases))


def untrained(
    recipe: Recipe, inputs: int, heads: tuple[int, ...], grid: Grid | None, seed: int
) -> Network:
    """A net with random weights. With a grid, `depth` counts convolutions."""
    rng = Generator().manual_seed(seed)
    shapes = _shapes(recipe, inputs, sum(heads), grid)
    weights = [
        torch.randn(shape, generator=rng) / math.sqrt(math.prod(shape[1:])) for shape in shapes
    ]
    biases = [torch.zeros(shape[0]) for shape in shapes]
    return Network(weights, biases, recipe.activation, heads, grid)


def _shapes(recipe: Recipe, inputs: int, outputs: int, grid: Grid | None) -> list[tuple[int, ...]]:
    shapes: list[tuple[int, ...]] = []
    if grid:
        channels, height, width = grid
        for level in range(recipe.depth):
            filters = min(max(recipe.width // 8, 1) * 2**level, recipe.width)
            shapes.append((filters, channels, 3, 3))
            channels, height, width = filters, math.ceil(height / 2), math.ceil(width / 2)
        inputs += channels * height * width - math.prod(grid)
    for _ in range(1 if grid else recipe.depth):
        shapes.append((recipe.width, inputs))
        inputs = recipe.width
    return [*shapes, (outputs, inputs)]
