"""`--set KNOB=VALUE` to one of orthogon's own learners."""

from ast import literal_eval
from collections.abc import Mapping, Sequence
from typing import Any

from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns
from orthogon.errors import InputError, suggestion
from orthogon.learn.builtin import LEARNERS, Builtin, default_learner
from orthogon.learn.encoders.embedded import encoder_of
from orthogon.learn.nets.learner import NETS, Net, require_nets
from orthogon.learn.nets.recipe import AIMS

type Choices = str | Sequence[str] | Mapping[str, Any] | None


def chosen_learner(choices: Choices, rows: Dataset) -> Builtin | Net:
    """The learner named by the knob `learner`; else the default, or a net if the knobs are its."""
    settings = parse_settings(choices)
    name = settings.pop("learner", None)
    if name is None:
        name = default_learner(rows).name
        unknown = settings.keys() - Builtin(name).knobs(rows)[1].keys()
        if unknown & AIMS.keys():
            name = "convnet" if media_columns(rows) and not encoder_of(rows) else "net"
    if str(name) not in LEARNERS | NETS:
        raise InputError(f"There is no learner {name!r}. {suggestion(str(name), LEARNERS | NETS)}")
    if name in NETS:
        require_nets()
    learner = Net(name, settings) if name in NETS else Builtin(name, settings)
    try:
        learner.knobs(rows)
    except InputError as error:
        if name in LEARNERS and settings.keys() <= AIMS.keys():
            raise InputError(f"{error} For the knobs of a net, use learner=net.") from error
        raise
    return learner


def parse_settings(choices: Choices) -> dict[str, Any]:
    """Values are read as Python literals where they are such, and otherwise as words.

    >>> parse_settings(["learning-rate=1e-3", "sizes=(64,32)", "depth=None", "decay=none"])
    {'learning_rate': 0.001, 'sizes': (64, 32), 'depth': None, 'decay': 'none'}
    """
    if isinstance(choices, Mapping):
        return dict(choices)
    settings = {}
    for choice in [choices] if isinstance(choices, str) else choices or []:
        knob, _, value = (part.strip() for part in str(choice).partition("="))
        if not knob or not value:
            raise InputError(f"--set is {choice!r}. Write KNOB=VALUE, such as learner=forest.")
        settings[knob.replace("-", "_")] = _value(value)
    return settings


def _value(text: str) -> Any:
    try:
        return literal_eval(text.title() if text in ("true", "false") else text)
    except ValueError, SyntaxError, TypeError, RecursionError:
        return text
