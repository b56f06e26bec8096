"""The eyeball part of dev, which people look at, and the rest, which shows when it is used up.

Every row draws a lot from its own identity, and the eyeball is the rows with the lowest lots. So
it stays the same when the table is reordered or grows, and when the model changes.
"""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.tags import additive_metric
from orthogon.project.answers import Answers
from orthogon.project.fingerprints import lots
from orthogon.project.ledger import reading, writing
from orthogon.project.marks import Markbook
from orthogon.project.snapshots import Snapshot
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array, Predictions
from orthogon.stats.paired import gain

USUAL_ERRORS = 100
_FEWEST_ROWS = 30
# So many rows that were never shown are far surer than any eyeball.
_MOST_UNSEEN = 200_000


@dataclass(frozen=True, eq=False)
class Eyeball:
    """The highest lot shown at the first review and at any, and the first model's answers."""

    seed: int
    first_share: float
    widest_share: float
    first: Snapshot


def open_eyeball(book: Markbook, dev: Answers, errors: int | None, seed: int | None) -> Eyeball:
    """The eyeball for this seed, or the latest. It widens only when errors are asked for."""
    known = find_eyeball(book, seed)
    if known and errors is None:
        return known
    seed = known.seed if known else seed or 0
    drawn, wanted = lots(dev.group_keys, seed), errors or USUAL_ERRORS
    of_errors = np.sort(drawn[dev.is_error])
    share = float(of_errors[wanted - 1]) if len(of_errors) > wanted else 1.0
    kept = _compared(drawn, share)
    outcomes = dev.dataset.outcomes(dev.rows[kept], Predictions(dev.said.values[kept]))
    first = Snapshot.of(dev.keys[kept], dev.dataset.classes, outcomes)
    with writing(book.root) as ledger:
        ledger.execute(
            "INSERT INTO eyeballs VALUES (?, ?, ?, ?, ?) ON CONFLICT (dataset, seed) "
            "DO UPDATE SET widest_share = max(widest_share, excluded.widest_share)",
            (book.number, seed, share, share, first.to_bytes()),
        )
    if known:
        return replace(known, widest_share=max(known.widest_share, share))
    return Eyeball(seed, share, share, first)


def find_eyeball(book: Markbook, seed: int | None = None) -> Eyeball | None:
    """The eyeball that the table was reviewed with under this seed, or else the latest."""
    query = (
        "SELECT seed, first_share, widest_share, arrays FROM eyeballs "
        "WHERE dataset = ? AND seed = coalesce(?, seed) ORDER BY rowid DESC"
    )
    with reading(book.root) as ledger:
        found = ledger.execute(query, (book.number, seed)).fetchone()
    return Eyeball(found[0], found[1], found[2], Snapshot.from_bytes(found[3])) if found else None


def eyeball_lead(eyeball: Eyeball, dev: Answers) -> Estimate | None:
    """How much more the eyeball has gained since its first review than the rows never shown.

    None while the model is the same, or where too few rows were left unseen.
    """
    dataset, drawn = dev.dataset, lots(dev.group_keys, eyeball.seed)
    kept = _compared(drawn, eyeball.first_share)
    held, before = eyeball.first.predictions_for(dev.keys[kept], dataset.classes)
    both = kept[held]
    after = Predictions(dev.said.values[both])
    parts = drawn[both] <= eyeball.first_share, drawn[both] > eyeball.widest_share
    if np.array_equal(before.values, after.values) or min(map(np.sum, parts)) < _FEWEST_ROWS:
        return None
    old, new = (dataset.outcomes(dev.rows[both], said) for said in (before, after))
    metric = additive_metric(dataset)
    seen, unseen = (gain(metric, old.take(part), new.take(part)) for part in parts)
    return seen.minus(unseen) if seen and unseen else None


def _compared(drawn: Array, share: float) -> Array:
    """The places of the eyeball, and of the rows that are least likely ever to be shown."""
    return np.flatnonzero((drawn <= share) | (drawn > 1 - _MOST_UNSEEN / len(drawn)))
