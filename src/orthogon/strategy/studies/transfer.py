"""Does starting from another model help: scratch, a probe, and fine-tuning after the probe."""

from dataclasses import dataclass, replace
from math import exp, log

from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns
from orthogon.learn.contest import Contest, usual_entrants
from orthogon.learn.encoders.learners import FineTune, Probe
from orthogon.learn.encoders.source import Encoder
from orthogon.learn.nets.learner import Net
from orthogon.learn.nets.transfer import FromSource
from orthogon.stats.metric import Metric
from orthogon.strategy.studies.experiment import Experiment
from orthogon.strategy.studies.ruling import Rule, Ruling, ruling_on
from orthogon.strategy.studies.source import pretrained

ARMS = ("scratch", "probe", "fine-tune")

_MUCH_LARGER = 3
# Few rows can spare no inner split, so dropout stands in for early stopping.
_SMALL_DATA = {"patience": 0, "dropout": 0.2}


@dataclass(frozen=True)
class Transfer:
    """What the source was worth.

    Attributes:
        negative: The arms that are worse than scratch beyond noise, at the largest size.
        rows_saved: At least this many labelled rows fewer match scratch at the largest size.
        source_rows: The rows that were pre-trained on, if that was done here.
    """

    source: str
    source_rows: int | None
    recommended: bool
    negative: list[str]
    rows_saved: int | None


def from_encoder(
    experiment: Experiment, encoder: Encoder, metric: Metric
) -> tuple[Ruling, Transfer]:
    setting = experiment.setting
    entrants = usual_entrants(setting.dataset)
    entrants += (_net_for(setting.dataset),) if media_columns(setting.dataset) else ()
    experiment.run([Contest(entrants, "scratch"), Probe(encoder.name)])
    # On a processor, fine-tuning on images or audio can be afforded only once.
    experiment.run([FineTune(encoder.name)], None if encoder.kind == "text" else [setting.largest])
    experiment.reseed(["scratch", "fine-tune"])
    why = f"A pretrained model has seen far more {encoder.kind} data than these rows hold."
    return _ruled(experiment, metric, Rule("transfer", why), encoder.name, None)


def from_source(experiment: Experiment, source: Dataset, metric: Metric) -> tuple[Ruling, Transfer]:
    setting = experiment.setting
    net = _net_for(setting.dataset)
    trained, n_source, has_learned = pretrained(experiment, source, net)
    probe = FromSource(trained, source.classes)
    tuning = replace(probe, tuning=net.settings, name="fine-tune")
    experiment.run([Contest((net,), "scratch"), probe, tuning])
    experiment.reseed(ARMS)
    n_target = len(setting.largest.train)
    is_larger = n_source >= _MUCH_LARGER * n_target
    why = (
        f"The source has {n_source:,} rows to the target's {n_target:,}, and it must be far larger."
    )
    rule = Rule("transfer" if is_larger else "scratch", why)
    ruling, found = _ruled(experiment, metric, rule, source.name, n_source)
    if has_learned:
        return ruling, found
    setting.notes.append(
        f"The net learned nothing of {source.name}: on its held-out rows it does no better than a "
        "guess. Any gain of the other arms is owed to how they train, not to the source."
    )
    close = [arm.name for arm in ruling.arms if arm.gain and arm.gain.low <= 0 <= arm.gain.high]
    ruling = replace(ruling, winner="scratch", within_noise=close)
    return ruling, replace(found, recommended=False, rows_saved=None)


def _net_for(rows: Dataset) -> Net:
    if media_columns(rows):
        return Net("convnet", {**_SMALL_DATA, "augment": 0.25})
    return Net("net", _SMALL_DATA)


def _ruled(
    experiment: Experiment, metric: Metric, rule: Rule, source: str, n_source: int | None
) -> tuple[Ruling, Transfer]:
    setting = experiment.setting
    ruling = ruling_on(
        experiment, ARMS, metric, lambda said: setting.dataset.outcomes(setting.dev, said), rule
    )
    negative = [arm.name for arm in ruling.arms if arm.gain and arm.gain.high < 0]
    helps = ruling.winner != "scratch" and "scratch" not in ruling.within_noise
    return ruling, Transfer(
        source, n_source, helps, negative, rows_saved(ruling) if helps else None
    )


def rows_saved(ruling: Ruling) -> int | None:
    """With how many fewer rows transfer matches the largest scratch, with no extrapolation."""
    losses = {
        (arm.name, size.rows): ruling.scale.loss(arm.score.value)
        for size in ruling.sizes
        for arm in size.arms
        if arm.score
    }
    sizes, goal = [size.rows for size in ruling.sizes], losses["scratch", ruling.rows]
    name = ruling.winner if (ruling.winner, sizes[0]) in losses else "probe"
    curve = [(rows, losses[name, rows]) for rows in sizes[::-1] if (name, rows) in losses]
    if len(curve) < 2 or curve[0][1] > goal:
        return None
    needed, loss = curve[0]
    for fewer, worse in curve[1:]:
        if worse > goal:
            share = (goal - loss) / (worse - loss)
            return ruling.rows - round(needed * exp(share * log(fewer / needed)))
        needed, loss = fewer, worse
    return ruling.rows - needed
