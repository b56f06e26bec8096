"""One step of mini-batch descent: augment, drop out, penalize, update."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Generator, Tensor, optim
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from orthogon.learn.nets.loss import known_loss
from orthogon.learn.nets.network import Grid, Network
from orthogon.learn.nets.recipe import Recipe

_OPTIMIZERS: dict[str, Callable[..., optim.Optimizer]] = {
    "sgd": partial(optim.SGD, fused=True),
    "momentum": partial(optim.SGD, momentum=0.9, fused=True),
    "rmsprop": partial(optim.RMSprop, alpha=0.9),
    "adam": partial(optim.Adam, fused=True),
    "adamw": partial(optim.AdamW, fused=True),
}
_WIDEST_SHIFT = 0.25


@dataclass(frozen=True, eq=False)
class Examples:
    """Scaled inputs, and the labels of each task as `known_loss` takes them."""

    inputs: Tensor
    labels: list[Tensor]
    weights: Tensor | None = None

    def __len__(self) -> int:
        return self.inputs.shape[0]

    def each(self, change: Callable[..., Tensor], *arguments: object) -> Examples:
        """The same change made to every tensor."""
        return Examples(
            change(self.inputs, *arguments),
            [change(task, *arguments) for task in self.labels],
            None if self.weights is None else change(self.weights, *arguments),
        )

    def batches(self, size: int, rng: Generator) -> Iterator[Examples]:
        """Every row once, in a random order, in batches that differ in size by one at most."""
        order = torch.randperm(len(self), generator=rng, device=rng.device)
        for rows in order.tensor_split(math.ceil(len(self) / size)):
            yield self.each(torch.index_select, 0, rows)

    def loss(self, network: Network) -> float:
        """The loss in evaluation mode."""
        outputs = network.evaluate(self.inputs)
        return known_loss(outputs, self.labels, network.heads, self.weights).item()


class Descent:
    """Trains its own copy of a network, on the generator's device."""

    def __init__(self, network: Network, recipe: Recipe, rng: Generator) -> None:
        self.network, self.recipe, self.rng = network.copy(rng.device), recipe, rng
        self._parameters = [tensor.requires_grad_() for tensor in self.network.parameters]
        # As views of one vector they are updated in one call; most of a small step is overhead.
        whole = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(whole, self._parameters)
        whole.grad = self._gradient = torch.zeros_like(whole)
        parts = self._gradient.split_with_sizes([tensor.numel() for tensor in self._parameters])
        for parameter, part in zip(self._parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
        self._optimizer = _OPTIMIZERS[recipe.optimizer]([whole], weight_decay=0)

    def step(self, batch: Examples, rate: float) -> Tensor:
        """Update the weights, and give the batch's loss before the update, without penalties."""
        network, recipe, inputs = self.network, self.recipe, batch.inputs
        if recipe.augment:
            inputs = _augmented(inputs, network.grid, recipe.augment, self.rng)
        outputs = network(inputs, recipe.dropout, self.rng)
        loss = known_loss(outputs, batch.labels, network.heads, batch.weights)
        gradients = torch.autograd.grad(loss, self._parameters)
        torch.cat([gradient.reshape(-1) for gradient in gradients], out=self._gradient)
        if recipe.l1 or recipe.l2 or recipe.weight_decay:
            self._penalize(rate)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        return loss.detach()

    def _penalize(self, rate: float) -> None:
        """L1 and L2 join the gradient, which Adam rescales; weight decay goes around it."""
        for parameter in self.network.weights:
            weights = parameter.detach()
            assert parameter.grad is not None
            if self.recipe.l1:
                parameter.grad.add_(weights.sign(), alpha=self.recipe.l1)
            parameter.grad.add_(weights, alpha=self.recipe.l2)
            weights.mul_(1 - rate * self.recipe.weight_decay)


def _augmented(inputs: Tensor, grid: Grid | None, strength: float, rng: Generator) -> Tensor:
    """Shift each grid by up to `strength` quarters of its sides; add noise to a table's inputs."""
    if grid is None:
        return inputs + strength * torch.randn(inputs.shape, generator=rng, device=rng.device)
    maps = inputs[:, : math.prod(grid)].reshape(-1, *grid)
    for axis in (2, 3):
        side, shape = maps.shape[axis], [len(maps), 1, 1, 1]
        reach = math.ceil(strength * _WIDEST_SHIFT * side)
        shifts = torch.randint(-reach, reach + 1, shape, generator=rng, device=rng.device)
        places = torch.arange(side, device=rng.device).reshape(-1, *[1] * (3 - axis))
        maps = maps.gather(axis, (places + shifts).clamp(0, side - 1).expand_as(maps))
    return torch.cat([maps.flatten(1), inputs[:, math.prod(grid) :]], dim=1)
