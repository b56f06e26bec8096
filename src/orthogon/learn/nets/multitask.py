"""One trunk for several tasks, with a head for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.splitting import hold_out
from orthogon.learn.learner import Predictor
from orthogon.learn.nets.inputs import Inputs
from orthogon.learn.nets.learner import FEWEST_FOR_INNER, FittedNet, Net, require_nets
from orthogon.learn.tasks import Label, Several, is_known
from orthogon.stats.outcomes import Array

_INNER_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class SharedNet:
    """Trains on every row that has any label. An unknown label adds neither loss nor gradient."""

    labels: Sequence[Label]
    net: Net = field(default_factory=Net)
    name: str = "shared"

    def fit(self, rows: Dataset, seed: int) -> Several:
        require_nets()
        from orthogon.learn.nets.loop import train
        from orthogon.learn.nets.network import untrained
        from orthogon.learn.nets.steps import Examples

        kept = np.flatnonzero(np.any([is_known(label.on(rows)) for label in self.labels], axis=0))
        recipe, held = self.net.recipe(rows.take(kept)), kept[:0]
        if recipe.patience and len(kept) >= FEWEST_FOR_INNER:
            kept, held = hold_out(self.labels[0].on(rows), kept, _INNER_SHARE, seed)
        inputs = Inputs.fit(rows.take(kept), with_grid=self.net.name == "convnet")
        blank = FittedNet(inputs, {}, recipe.activation)
        heads = [blank.aimed_at(label.on(rows.take(kept))) for label in self.labels]

        def examples(part: Array) -> Examples:
            pairs = zip(heads, self.labels, strict=True)
            first, *others = (head.examples(label.on(rows.take(part))) for head, label in pairs)
            return replace(first, labels=[*first.labels, *(each.labels[0] for each in others)])

        sizes, learned = tuple(head.heads[0] for head in heads), examples(kept)
        start = untrained(recipe, learned.inputs.shape[1], sizes, inputs.shape, seed)
        run = train(start, recipe, learned, examples(held) if len(held) else None, seed)
        trained = zip(heads, _one_head_each(run.network.tensors(), sizes), strict=True)
        return Several(
            [
                replace(head, tensors=tensors, history=run.history, kept_epoch=run.kept_epoch)
                for head, tensors in trained
            ]
        )


@dataclass(frozen=True, eq=False)
class SeparateNets:
    """The same net and training for each task by itself, so that sharing is all that differs."""

    labels: Sequence[Label]
    net: Net = field(default_factory=Net)
    name: str = "separate"

    def fit(self, rows: Dataset, seed: int) -> Several:
        alone = (SharedNet([label], self.net).fit(rows, seed) for label in self.labels)
        members: list[Predictor] = [several.members[0] for several in alone]
        return Several(members)


def _one_head_each(tensors: dict[str, Array], sizes: Sequence[int]) -> list[dict[str, Array]]:
    last = [f"{len(tensors) // 2 - 1}.{part}" for part in ("weight", "bias")]
    weights, biases = (np.split(tensors[name], np.cumsum(sizes)[:-1]) for name in last)
    pairs = zip(weights, biases, strict=True)
    return [tensors | dict(zip(last, pair, strict=True)) for pair in pairs]
