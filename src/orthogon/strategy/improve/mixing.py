"""The weights of a blend, chosen for the least squared error of its predictions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from orthogon.learn.blend import Term, blended, sharpened
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_POWERS = (1.0, 0.7, 2.0, 3.5)
_FEW, _NEAR = 4, 1.08


@dataclass(frozen=True, eq=False)
class Mixer:
    """Models that predicted the same rows. `products` has their errors' products, part by part."""

    said: Sequence[Predictions]
    parts: Sequence[Array]
    items: list[tuple[int, float]]
    products: Array

    @classmethod
    def of(cls, outcomes: Outcomes, said: Sequence[Predictions], parts: Sequence[Array]) -> Mixer:
        powers = _POWERS if outcomes.n_classes else _POWERS[:1]
        items = [(member, power) for member in range(len(said)) for power in powers]
        products = []
        for part in parts:
            truth, taken = outcomes.take(part), [each.take(part) for each in said]
            errors = np.array([_errors(truth, taken[member], power) for member, power in items])
            products.append(errors @ errors.T)
        return cls(said, parts, items, np.array(products))

    def terms(self, rule: Rule, members: Sequence[int], without: int | None = None) -> list[Term]:
        """The blend that a rule makes of these members, leaving one part unread."""
        products = self.products.sum(axis=0) - (0 if without is None else self.products[without])
        owners = np.array([member for member, _ in self.items])
        losses = np.where(np.isin(owners, members), products.diagonal(), np.inf)
        chosen = rule(losses, products, owners)
        return [(*self.items[i], n / len(chosen)) for i, n in sorted(Counter(chosen).items())]

    def cross_fitted(self, rule: Rule, members: Sequence[int]) -> Predictions:
        """Each part's predictions from the blend that the rule makes on the other parts."""
        pieces = [
            blended([said.take(part) for said in self.said], self.terms(rule, members, without=at))
            for at, part in enumerate(self.parts)
        ]
        return Predictions.joined(pieces).take(np.argsort(np.concatenate(self.parts)))


def _greedy(losses: Array, products: Array, owners: Array, shares: int) -> list[int]:
    """Equal shares, each given to the item that helps the blend most."""
    chosen: list[int] = []
    for _ in range(shares):
        chosen.append(int((losses + 2 * products[chosen].sum(axis=0)).argmin()))
    return chosen


def _best_few(losses: Array, products: Array, owners: Array) -> list[int]:
    """A plain mean of the best members, which few rows cannot mislead."""
    best: dict[int, int] = {}
    for item in losses.argsort():
        if losses[item] <= _NEAR * losses.min():
            best.setdefault(owners[item], int(item))
    return list(best.values())[:_FEW]


Rule = Callable[[Array, Array, Array], list[int]]
RULES: tuple[Rule, ...] = (partial(_greedy, shares=12), partial(_greedy, shares=4), _best_few)


def promise(outcomes: Outcomes) -> float:
    """Squared error at the best sharpness: a less noisy ranking than a count of errors."""
    said = outcomes.predictions
    if outcomes.n_classes and said.probabilities is None:
        said = Predictions(said.values, np.eye(outcomes.n_classes)[said.values])
    return min(float(np.square(_errors(outcomes, said, power)).sum()) for power in _POWERS)


def _errors(outcomes: Outcomes, said: Predictions, power: float) -> Array:
    truth = outcomes.truth[:, None]
    errors = sharpened(said, power) - (
        truth == np.arange(outcomes.n_classes) if outcomes.n_classes else truth
    )
    if outcomes.weights is not None:
        errors *= np.sqrt(outcomes.weights)[:, None]
    return np.asarray(errors.ravel())
