"""A public function's signature, as the command line can offer it."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from types import NoneType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from cyclopts import Group, Parameter

from orthogon.api.command import ALWAYS_TAKEN
from orthogon.api.options import SHARED

_COLUMNS = Group.create_ordered("Reading the data")
_PYTHON_ONLY = ("y",)


def command_line_signature(function: Callable[..., object]) -> inspect.Signature:
    """The function's parameters with types that can be typed, its column options and outputs."""
    own = inspect.signature(function, eval_str=True).parameters.values()
    parameters: list[inspect.Parameter] = []
    for parameter in own:
        if parameter.kind is parameter.VAR_KEYWORD:
            parameters += _column_options(get_args(parameter.annotation)[0])
        elif parameter.name not in _PYTHON_ONLY:
            typed = _typed(parameter.annotation, is_optional=parameter.default is None)
            parameters.append(parameter.replace(annotation=typed))
    unused = [name for name in ALWAYS_TAKEN if name not in {each.name for each in own}]
    parameters += [_option(name, Annotated[str | None, Parameter(show=False)]) for name in unused]
    parameters.append(_option("report", Annotated[str | None, Parameter(help=SHARED["report"])]))
    as_json = Annotated[bool, Parameter(help="Print the result as JSON, and nothing else.")]
    return inspect.Signature([*parameters, _option("json", as_json, default=False)])


def _column_options(options: type) -> Iterator[inspect.Parameter]:
    for name, hint in get_type_hints(options, include_extras=True).items():
        annotation, words = get_args(hint)
        described = Parameter(help=words, group=_COLUMNS)
        yield _option(name, Annotated[_typed(annotation, is_optional=True), described])


def _option(name: str, annotation: object, default: object = None) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _typed(annotation: Any, is_optional: bool) -> Any:
    """A flag, a number, a choice or a repeatable option where it can only be that; else text."""
    members = _members(annotation)
    typed: Any = str
    if any(get_origin(member) in (Sequence, list) for member in members):
        typed = list[str]
    elif len(members) == 1 and (
        members[0] in (bool, int, float) or get_origin(members[0]) is Literal
    ):
        typed = members[0]
    return typed | None if is_optional else typed


def _members(annotation: Any) -> list[Any]:
    """The types that an annotation allows besides None, through its aliases and unions."""
    if isinstance(annotation, TypeAliasType):
        return _members(annotation.__value__)
    if get_origin(annotation) is Union:
        return [member for part in get_args(annotation) for member in _members(part)]
    return [] if annotation is NoneType else [annotation]
