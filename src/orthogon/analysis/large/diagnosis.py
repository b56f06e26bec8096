"""What a diagnosis must say differently when its rows are a sample."""

from orthogon.analysis.finding import Skipped
from orthogon.data.engines.census import Census
from orthogon.data.roles import SPLITS

_MOST_OF_TRAIN = 0.8


def split_sizes(census: Census) -> dict[str, int]:
    """The labelled rows of each split, less those of dev that the model did not predict."""
    sizes: dict[str, int] = {split: census.rows(split, unlabelled=False) for split in SPLITS}
    if census.dataset.predictions:
        sizes["dev"] = census.rows("dev", unlabelled=False, unsaid=False)
    return {split: rows for split, rows in sizes.items() if rows}


def out_of_reach(census: Census) -> list[Skipped]:
    """Advice to collect rows that the user already has."""
    sizes, sample, found = split_sizes(census), census.dataset, []
    train = sizes.get("train", 0 if sample.predictions else sum(sizes.values()))
    if len(sample.rows("train") if "train" in sizes else sample) < _MOST_OF_TRAIN * train:
        reason = f"Trials learned from a sample, and cannot forecast beyond all {train:,} rows."
        found.append(Skipped("more-data", reason))
    if len(sample.rows("dev")) < _MOST_OF_TRAIN * sizes.get("dev", 0):
        reason = "Remedies were judged on a sample of dev, which already has more rows."
        found.append(Skipped("bigger-dev-set", reason))
    return found
