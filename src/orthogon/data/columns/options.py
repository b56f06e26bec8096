"""The user's column options, matched to the columns of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from orthogon.data.names import find_column, match_column
from orthogon.data.roles import ORIGIN, Columns, Reading, Roles
from orthogon.data.sources import Table
from orthogon.errors import InputError, listing, suggestion


def _several(table: Table, given: object) -> list[str]:
    """The columns meant by one name, a list of names, or a pattern with a star."""
    if given is None:
        return []
    names = table.frame.columns
    found = []
    for name in given if isinstance(given, Sequence) and not isinstance(given, str) else [given]:
        is_pattern = "*" in str(name) and name not in names
        matches = [known for known in names if is_pattern and fnmatchcase(known, str(name))]
        found += matches or [find_column(table.frame, name, table.name)]
    return list(dict.fromkeys(found))


def label_columns(table: Table, columns: Columns, needs_label: bool) -> list[str]:
    """The columns that hold the truth; none only if it is not needed."""
    if table.labels:
        return list(table.labels)
    names, given = table.frame.columns, columns.get("label")
    if isinstance(given, str) and "*" not in given and not needs_label:
        found = match_column(names, given, table.name)
        return [found] if found else []
    if labels := _several(table, given):
        return labels
    found = match_column(names, "label", table.name)
    if found is None and needs_label:
        raise InputError(
            f"{table.name} has no column 'label'. Name the column that holds the truth with "
            f"--label. The columns, from the last: {listing(reversed(names))}."
        )
    return [found] if found else []


def named_roles(table: Table, label: str | None, columns: Columns) -> Roles:
    """The roles that the user named, and those that go by a column's name."""
    options: Mapping[str, Any] = {**columns, "target": target_option(columns)[0]}
    parts = ("prediction", "probability", "split", "target", "id", "group", "time", "weight")
    named = {
        part: find_column(table.frame, options[part], table.name)
        for part in parts
        if options.get(part) is not None
    }
    ignored = dict.fromkeys(_several(table, columns.get("ignore")), "by request")
    for part in ("prediction", "probability", "split", "weight"):
        if label is not None and named.get(part) == label:
            raise InputError(f"Column {label!r} cannot be both the label and the {part}. Name two.")
    spoken_for = {label, *named.values()}
    free = [name for name in table.frame.columns if name not in spoken_for and name not in ignored]
    for part in ("prediction", "split", "id"):
        if part not in named and (found := match_column(free, part, table.name)):
            named[part] = found
    if ORIGIN in free and named.setdefault("group", ORIGIN) != ORIGIN:
        ignored[ORIGIN] = "says which row a copy was made from"
    if table.split:
        named["split"] = table.split
    # The user's model never sees an index, so no other model may.
    ignored |= {name: "the index" for name in table.index if name not in named.values()}
    probability = named.pop("probability", None)
    return Roles(
        label,
        table.kinds,
        probabilities=(probability,) if probability else (),
        ignored={name: why for name, why in ignored.items() if name not in spoken_for},
        **named,
    )


def target_option(columns: Columns) -> tuple[str | None, str]:
    """The column and the value of --target."""
    given = columns.get("target")
    if given is None:
        return None, ""
    name, equals, value = str(given).partition("=")
    if not equals:
        raise InputError(
            f"--target takes COLUMN=VALUE, the rows that are like real use, not {given!r}. "
            "For the column to predict, give --label."
        )
    return name.strip(), value.strip()


def checked(columns: Columns) -> Columns:
    """Refuse a misspelt option, which keywords would otherwise let through."""
    for option in columns.keys() - Reading.__annotations__.keys():
        hint = suggestion(option, Columns.__annotations__)
        raise InputError(f"There is no option {option!r}. {hint}")
    return columns


def _outputs(table: Table, label: str) -> tuple[str | None, str | None]:
    names = table.frame.columns
    return (
        match_column(names, f"prediction_{label}", table.name),
        match_column(names, f"prob_{label}", table.name),
    )


def task_roles(table: Table, labels: Sequence[str], columns: Columns) -> list[Roles]:
    """The roles for each label. Among several, its answers are prediction_ or prob_<label>."""
    each = [named_roles(table, label, columns) for label in labels]
    if len(labels) == 1:
        return each
    if each[0].prediction or each[0].probabilities:
        raise InputError(
            f"With several labels, name each one's answers as in prediction_{labels[0]} "
            f"or prob_{labels[0]}."
        )
    outputs = [_outputs(table, label) for label in labels]
    others = {name: "a model's output" for pair in outputs for name in pair if name}
    others |= dict.fromkeys(labels, "another label")
    return [
        replace(
            roles,
            prediction=prediction,
            probabilities=(chance,) if chance else (),
            ignored={
                name: why
                for name, why in {**others, **roles.ignored}.items()
                if name not in (roles.label, prediction, chance)
            },
        )
        for roles, (prediction, chance) in zip(each, outputs, strict=True)
    ]
