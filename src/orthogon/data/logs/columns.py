"""What the columns of a training log hold, told from the words in their names."""

import re
from collections.abc import Sequence
from typing import Literal

type Side = Literal["train", "validation", "test"]

SIDES: dict[str, Side] = {
    **dict.fromkeys(("train", "training", "tr", "trn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "eval", "evaluation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LOSS = {"loss", "losses", "cost", "logloss", "mlogloss", "nll"}
ACCURACY = {"acc", "accuracy"}
# What a log is judged on: the first of these that it has.
QUANTITIES = (LOSS, {"mse"}, {"rmse"}, {"mae"}, {"error", "err"}, ACCURACY)
EPOCH = {"epoch", "epochs"}
STEP = {"step", "steps", "iter", "iteration", "iterations", "batch", "round"}
RUN = {"run", "fold", "seed", "trial", "model", "experiment"}

_NUMBERING = {"global", "trainer", "train", "current", "no", "num", "number", "id", "idx", "name"}
_SUMMARY = {"avg", "average", "mean", "total", "running", "history", "metrics"}
_QUALIFIERS = SIDES.keys() | _SUMMARY | EPOCH | STEP
# Beside a quantity, these mark something else than its value at that moment.
_DERIVED = {"best", "min", "max", "std", "scale", "weight", "diff", "gap"}


def words_of(name: str) -> set[str]:
    """The words of a name, however they are joined.

    >>> sorted(words_of("valLoss/dataloader_idx_0"))
    ['0', 'dataloader', 'idx', 'loss', 'val']
    """
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def counter(names: Sequence[str], kind: set[str]) -> str | None:
    """The column that numbers epochs, steps or runs.

    >>> counter(["loss_step", "trainer/global_step"], STEP)
    'trainer/global_step'
    """
    telling = {name: words_of(name) - _NUMBERING for name in names}
    return next((name for name in names if telling[name] and telling[name] <= kind), None)


def measures(names: Sequence[str], quantity: set[str], side: Side) -> list[str]:
    """The plainest columns of one quantity on one side: several if none stands for the rest.

    >>> measures(["loss_step", "loss_epoch", "aux_loss", "val_loss"], LOSS, "train")
    ['loss_epoch']
    >>> measures(["loss", "eval_news_loss", "eval_chat_loss"], LOSS, "validation")
    ['eval_news_loss', 'eval_chat_loss']
    """
    ranks = {}
    for name in names:
        words = words_of(name)
        sides = {SIDES[word] for word in words & SIDES.keys()}
        # Hugging Face calls the loss on a set named "train" `eval_train_loss`.
        its_side = next((each for each in ("train", "test") if each in sides), None)
        if words & quantity and (its_side or max(sides, default="train")) == side:
            extra = words - quantity - _QUALIFIERS
            if not extra & _DERIVED:
                ranks[name] = (bool(extra), len(sides) > 1, bool(words & STEP))
    plainest = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    return plainest if plainest and ranks[plainest[0]][0] else plainest[:1]


def is_plain(name: str) -> bool:
    """Whether a name says a quantity and its side, and nothing more."""
    return words_of(name) <= _QUALIFIERS.union(*QUANTITIES)


def learning_rate(names: Sequence[str]) -> str | None:
    for name in names:
        words = words_of(name)
        if ("lr" in words or {"learning", "rate"} <= words) and "momentum" not in words:
            return name
    return None
