"""The trials of a search as a file of plain arrays, from which a later run resumes."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.improve.bench import Record
from orthogon.strategy.improve.setup import Start


@dataclass(frozen=True)
class Memory:
    """Records by move, and the number of folds that they were made on."""

    folds: int = 0
    records: Mapping[str, Record] = field(default_factory=dict)


def fingerprint(start: Start, facts: list[str]) -> str:
    """All that the records depend on. The start's predictions stand for the user's own code."""
    from joblib import hash as digest

    problem, said = start.problem, start.first.predictions
    rows, fold = problem.dataset, problem.design.folds[0]
    assert said is not None
    answers = said.values if said.probabilities is None else said.probabilities
    cells = rows.frame.select(*rows.roles.features).hash_rows().to_numpy()
    data = cells, dict(rows.vectors), rows.truth, rows.weights, rows.groups, fold.train, fold.dev
    settings = problem.terms.seed, facts, version("orthogon"), version("scikit-learn")
    return str(digest((data, answers.astype(np.float32), settings)))


def to_bytes(memory: Memory, mark: str) -> bytes:
    arrays: dict[str, Array] = {}
    for number, record in enumerate(memory.records.values()):
        for rung, said in {"dev": record.dev, "seen": record.seen}.items():
            parts = {part: array for part, array in vars(said).items() if array is not None}
            arrays |= {f"{number}.{rung}.{part}": array for part, array in parts.items()}
    moves = [(how, record.seconds, record.facts) for how, record in memory.records.items()]
    index = json.dumps({"fingerprint": mark, "folds": memory.folds, "moves": moves})
    file = io.BytesIO()
    np.savez(file, index=index, allow_pickle=False, **arrays)
    return file.getvalue()


def recall(path: Path, mark: str) -> Memory:
    """What the file holds of the same search. One that is damaged only costs its time again."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            index = json.loads(str(arrays["index"]))
            if index["fingerprint"] != mark:
                return Memory()
            records = {
                how: Record(_said(arrays, f"{at}.dev"), _said(arrays, f"{at}.seen"), *rest)
                for at, (how, *rest) in enumerate(index["moves"])
            }
            return Memory(index["folds"], records)
    except OSError, ValueError, KeyError, EOFError, BadZipFile:
        return Memory()


def _said(arrays: Mapping[str, Array], name: str) -> Predictions:
    return Predictions(arrays[f"{name}.values"], arrays.get(f"{name}.probabilities"))
