"""What every public function does first: check its keywords, and fill in the project's options."""

import functools
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import cast, get_args

from orthogon.api.options import documented
from orthogon.api.places import check_places
from orthogon.api.result import Result
from orthogon.data.roles import Columns
from orthogon.errors import InputError, listing, suggestion
from orthogon.project.settings import FILE_NAME, SPLIT_FILES, Project, find_project
from orthogon.stats.scale import find_scale

# Every command takes these, so that one set of options serves a whole script. One that trains
# nothing keeps any budget, and one that draws nothing gives the same result for any seed.
ALWAYS_TAKEN = ("budget", "seed")

_running: ContextVar[Project | None] = ContextVar("project")


def command[**P, R: Result](function: Callable[P, R]) -> Callable[P, R]:
    """Fill the options that a caller left out, or gave as None, from orthogon.toml.

    The places that it will write to are checked first, and `report=` saves its result.
    A command that another one calls gets just the options that it is passed.

    >>> import orthogon
    >>> orthogon.gaps(trian="1%")
    Traceback (most recent call last):
    orthogon.errors.InputError: gaps has no option 'trian'. Did you mean 'train'?
    """
    return _wrap(function, find_project)


def standalone[**P, R: Result](function: Callable[P, R]) -> Callable[P, R]:
    """Like `command`, for one that neither reads the project around it nor writes to its ledger."""
    return _wrap(function, lambda: None)


def current_project() -> Project | None:
    """The project of the command that is running, if it has one."""
    return _running.get(None)


def _wrap[**P, R: Result](
    function: Callable[P, R], find: Callable[[], Project | None]
) -> Callable[P, R]:
    @functools.wraps(function)
    def run(*args: P.args, **keywords: P.kwargs) -> R:
        report = keywords.pop("report", None)
        bound = _bind(function, args, keywords)
        if _running.get(...) is not ...:
            return function(*bound.args, **bound.kwargs)
        project = find()
        filled = _fill(bound, project.options) if project else {}
        token = _running.set(project)
        try:
            check_places({**bound.arguments, **bound.kwargs, "report": report})
            with _trials_on(bound.arguments.get("scheduler")):
                result = function(*bound.args, **bound.kwargs)
        except InputError as error:
            blamed = [key for key, value in filled.items() if repr(value) in str(error)]
            if project and blamed:
                error.args = (f"{error} {project.root / FILE_NAME} sets {listing(blamed)}.",)
            raise
        finally:
            _running.reset(token)
        if report is not None:
            result.save(cast("str", report))
        return result

    run.__doc__ = documented(function)
    return run


def _trials_on(scheduler: str | None) -> AbstractContextManager[None]:
    if scheduler is None:
        return nullcontext()
    from orthogon.learn.cluster import on_cluster

    return on_cluster(scheduler)


def _bind(
    function: Callable[..., object], args: tuple[object, ...], keywords: Mapping[str, object]
) -> inspect.BoundArguments:
    signature = inspect.signature(function, eval_str=True)
    own, columns = _option_names(signature)
    known = [*own, *columns, "report"]
    keywords = {key: keywords[key] for key in keywords if key in own or key not in ALWAYS_TAKEN}
    for key in keywords:
        if key not in known:
            raise InputError(f"{function.__name__} has no option {key!r}. {suggestion(key, known)}")
    for key, least in (("seed", 0), ("jobs", 1)):
        if isinstance(number := keywords.get(key), int) and number < least:
            raise InputError(f"--{key} is {number}. Give a whole number from {least}.")
    given = {key: value for key, value in keywords.items() if key in own or value is not None}
    return signature.bind_partial(*args, **given)


def _fill(bound: inspect.BoundArguments, options: Mapping[str, object]) -> dict[str, object]:
    """Add the project's options to the arguments, and return those that were added."""
    own, columns = _option_names(bound.signature)
    given = {**bound.arguments, **bound.kwargs}
    settled = _settled({key: value for key, value in given.items() if value is not None}, options)
    # A named parameter is another thing than the column option: `gaps --train` is a rate.
    takes = {*columns, *(own - Columns.__annotations__.keys())} - settled
    filled = {key: value for key, value in options.items() if key in takes}
    for key, value in filled.items():
        rest = list(bound.signature.parameters)[-1]
        (bound.arguments if key in own else bound.arguments.setdefault(rest, {}))[key] = value
    return filled


def _option_names(signature: inspect.Signature) -> tuple[list[str], list[str]]:
    """The named parameters, and the keys of the TypedDict behind `**columns`."""
    own: list[str] = []
    columns: list[str] = []
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            columns += get_args(parameter.annotation)[0].__annotations__
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            own.append(name)
    return own, columns


def _settled(given: Mapping[str, object], options: Mapping[str, object]) -> set[str]:
    """The options that the caller gave, and those that would contradict them."""
    settled = set(given)
    if "data" in settled:
        settled.update(SPLIT_FILES)
    if settled.intersection(SPLIT_FILES):
        settled.update(["data", "split"])
    if "y" in settled:
        settled.add("label")
    if "annotations" in settled and given["annotations"] != options.get("annotations"):
        settled.add("gold")
    # These are in the project's metric: 1% of error must not be read as 1% of accuracy.
    usual = {_metric(options["metric"])} if "metric" in options else {"error", "rmse"}
    if given.get("metric") and _metric(given["metric"]) not in usual:
        settled.update(["human", "human_target", "min_gain"])
    return settled


def _metric(given: object) -> str:
    name = str(given[0] if isinstance(given, list | tuple) and given else given)
    scale = find_scale(name)
    return scale.name if scale else name
