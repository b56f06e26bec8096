"""What each kind of mistake costs, as users write it."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from orthogon.data.dataset import Dataset
from orthogon.data.quantities import parse_number
from orthogon.errors import InputError, listing

type Costs = str | Sequence[str] | Mapping[Any, float] | None


def parse_costs(costs: Costs, dataset: Dataset) -> tuple[tuple[int, int, float], ...]:
    """Each (truth, prediction, cost) from `cat:dog=5`, `cat:*=5`, `fp=1` or `fn=10`.

    A mapping may stand for the list, with such names or (truth, prediction) pairs as its keys.
    Later entries override earlier ones.
    """
    if not costs:
        return ()
    if not dataset.classes:
        raise InputError(f"--cost prices mistakes between classes, and {dataset.name} has none.")
    entries: list[tuple[Any, object]]
    if isinstance(costs, Mapping):
        entries = list(costs.items())
    else:
        texts = [costs] if isinstance(costs, str) else costs
        entries = [(kind, price) for kind, _, price in (str(t).rpartition("=") for t in texts)]
    prices: dict[tuple[int, int], float] = {}
    for kind, written in entries:
        name = ":".join(map(str, kind)) if isinstance(kind, tuple) else str(kind).strip()
        mistakes = _mistakes(name, dataset)
        if not mistakes:
            raise InputError(
                f"--cost {name or written!r} is no mistake between {listing(dataset.classes)}. "
                "Write TRUTH:PREDICTED=NUMBER, with * for any class, or fp=NUMBER or fn=NUMBER."
            )
        price = parse_number(str(written), f"The cost of {name}")
        if price < 0:
            raise InputError(f"The cost of {name} is {price:g}. A cost cannot be below 0.")
        prices |= dict.fromkeys(mistakes, price)
    return tuple((truth, said, price) for (truth, said), price in prices.items())


def _mistakes(name: str, dataset: Dataset) -> list[tuple[int, int]]:
    every = list(range(len(dataset.classes)))
    codes = {"*": every} | {str(value): [code] for code, value in enumerate(dataset.class_values)}
    codes |= {label: [code] for code, label in enumerate(dataset.classes)}
    if dataset.positive is not None and name.casefold() in ("fp", "fn"):
        positive = [dataset.positive]
        pairs = [product(positive, every) if name.casefold() == "fn" else product(every, positive)]
    else:
        # A class's own name may hold a colon, so each one is tried as the divide.
        sides = [
            (name[:at].strip(), name[at + 1 :].strip()) for at, c in enumerate(name) if c == ":"
        ]
        pairs = [product(codes.get(truth, []), codes.get(said, [])) for truth, said in sides]
    return [(truth, said) for some in pairs for truth, said in some if truth != said]
