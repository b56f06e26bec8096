"""The loss of a net with one head for each task, over the labels that are known."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

UNKNOWN = -1


def known_loss(
    outputs: Tensor, labels: Sequence[Tensor], heads: Sequence[int], weights: Tensor | None = None
) -> Tensor:
    """The mean loss over known labels. An unknown one adds neither loss nor gradient.

    Args:
        outputs: A row for each example, with the heads side by side.
        labels: For each task, class codes (-1 where unknown) or numbers (NaN where unknown).
        heads: For each task, its number of classes, or 1 for a number.
        weights: One for each row, averaging 1 over the data.

    >>> import torch
    >>> outputs = torch.tensor([[0.2, 0.8], [0.1, 0.9], [0.6, 0.4]]).log()
    >>> round(known_loss(outputs, [torch.tensor([1, -1, 0])], [2]).item(), 3)
    0.367
    """
    parts = outputs.split_with_sizes(list(heads), 1) if len(heads) > 1 else [outputs]
    losses, known = _row_losses(parts[0], labels[0])
    for more, count in map(_row_losses, parts[1:], labels[1:], strict=True):
        losses, known = losses + more, known + count
    return (losses.sum() if weights is None else losses.dot(weights)) / max(known, 1)


def _row_losses(outputs: Tensor, labels: Tensor) -> tuple[Tensor, int]:
    if labels.is_floating_point():
        known = ~labels.isnan()
        losses = ((outputs[:, 0] - labels.nan_to_num()) * known).square()
    else:
        known = labels != UNKNOWN
        losses = functional.cross_entropy(outputs, labels, ignore_index=UNKNOWN, reduction="none")
    return losses, int(known.count_nonzero())
