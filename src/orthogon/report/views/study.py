"""A study as a page: the winner, the arms, the sizes, and what is special to its kind."""

from orthogon.report.page import Block, Interval, Intervals, Line, Lines, Page, Section, Table, Text
from orthogon.stats.words import count, difference, level, series
from orthogon.strategy.studies.findings import Study

_TITLES = {
    "scratch": "training from scratch",
    "probe": "a probe on the frozen model",
    "fine-tune": "fine-tuning",
    "separate": "a net for each task",
    "separate-builtin": "a built-in model for each task",
    "shared": "one shared net",
    "end-to-end": "end to end",
    "stages": "the pipeline of stages",
    "transfer": "transfer",
}
_CULPRITS = {
    "first": "A perfect first stage would gain {cost}.",
    "last": "The first stage has no clear cost. The error left, {cost}, lies in the last stage, "
    "in label noise, or in what the intermediate values leave out.",
}


def study_page(study: Study) -> Page:
    rule = f"The rule of thumb says {_TITLES[study.rule.answer]}. {study.rule.why}"
    lead = [*_transfer(study), *_sharing(study), *_blamed(study), *_crossings(study)]
    lead += [Text(f"The winner is saved in {study.out}.")] if study.out else []
    notes = [*(f"Skipped {one.check}. {one.reason}" for one in study.skipped), *study.notes]
    sections = [
        Section(f"At {study.rows:,} training rows", _arms(study)),
        Section("By training rows", _sizes(study)),
        Section("Each task", _tasks(study)),
        Section("What each stage costs", _stages(study)),
        Section("Notes", [Text(note, "muted") for note in notes]),
    ]
    return Page(f"Study: {study.kind}", _headline(study), [*lead, Text(rule, "muted")], sections)


def _headline(study: Study) -> str:
    winner = _TITLES[study.winner]
    close = series([_TITLES[name] for name in study.within_noise])
    if len(study.within_noise) == len(study.arms) - 1:
        return f"No clear winner: {winner} is the simplest, and is about as good as {close}."
    beside = f", and is about as good as {close}" if close else ""
    return f"{winner.capitalize()} wins{beside}."


def _arms(study: Study) -> list[Block]:
    scale, first = study.scale, study.arms[0].name
    rows = [
        [arm.name, level(arm.score, scale), difference(arm.gain, scale) if arm.gain else "-"]
        for arm in study.arms
    ]
    return [Table(["Arm", study.metric.capitalize(), f"Gain over {first}"], rows)]


def _sizes(study: Study) -> list[Block]:
    if len(study.sizes) < 2:
        return []
    names = [arm.name for arm in study.arms]
    scores = [{arm.name: arm.score for arm in size.arms if arm.score} for size in study.sizes]
    rows, lines = [], []
    for size, at in zip(study.sizes, scores, strict=True):
        cells = [level(at[name].value, study.scale) if name in at else "-" for name in names]
        is_open = len(size.within_noise) == len(size.arms) - 1
        rows.append([f"{size.rows:,}", *cells, "too close" if is_open else size.winner])
    for name in names:
        pairs = zip(study.sizes, scores, strict=True)
        points = [
            (s.rows, one.value, one.low, one.high) for s, at in pairs if (one := at.get(name))
        ]
        x, y, low, high = zip(*points, strict=True) if points else [()] * 4
        lines += [Line(name, x, y, low, high)] if points else []
    chart = Lines(lines, "Training rows", study.scale, log_x=True)
    return [chart, Table(["Rows", *names, "Winner"], rows)]


def _crossings(study: Study) -> list[Text]:
    return [
        Text(
            f"Between {one.after:,} and {one.by:,} rows, {_TITLES[one.overtakes]} overtakes "
            f"{_TITLES[one.overtaken]}."
        )
        for one in study.crossings
    ]


def _transfer(study: Study) -> list[Text]:
    found = study.transfer
    if not found:
        return []
    if found.recommended:
        gain = next(arm.gain for arm in study.arms if arm.name == study.winner)
        said = [
            Text(f"Starting from {found.source} gains {difference(gain, study.scale)}.", "good")
        ]
    else:
        said = [
            Text(f"Starting from {found.source} is not recommended: no clear gain is owed to it.")
        ]
    if found.rows_saved:
        worth, needed = count(found.rows_saved, "labelled row"), study.rows - found.rows_saved
        is_bound = needed == study.sizes[0].rows
        said.append(
            Text(
                f"It is worth {'at least' if is_bound else 'about'} {worth}: with {needed:,} it "
                f"matches scratch with {study.rows:,}."
            )
        )
    if found.negative:
        worse = series([_TITLES[name] for name in found.negative])
        said.append(Text(f"Negative transfer: scratch beats {worse}.", "bad"))
    return said


def _sharing(study: Study) -> list[Text]:
    if not any(task.gain for task in study.tasks):
        return []
    helped, hurt = ([t.name for t in study.tasks if t.sharing == way] for way in ("helps", "hurts"))
    return [
        *([Text(f"Sharing helps {series(helped)}.", "good")] if helped else []),
        Text(f"Sharing hurts {series(hurt)}.", "bad") if hurt else Text("Sharing hurts no task."),
    ]


def _tasks(study: Study) -> list[Block]:
    names = [arm.name for arm in study.arms]
    rows = [
        [
            task.name,
            f"{task.labels:,}",
            *(level((one := task.scores[name]) and one.value, task.scale) for name in names),
            difference(task.gain, task.scale),
        ]
        for task in study.tasks
    ]
    return [Table(["Task", "Labels", *names, "Gain by sharing"], rows)] if rows else []


def _blamed(study: Study) -> list[Text]:
    blame, said = study.blame, []
    if blame and blame.culprit:
        cost = next(stage.cost for stage in blame.stages if stage.name == blame.culprit)
        sentence = _CULPRITS.get(blame.culprit, "{name} costs most: {cost}.")
        said.append(Text(sentence.format(name=blame.culprit, cost=difference(cost, study.scale))))
    if blame and blame.loses_information:
        lost = difference(blame.information_lost, study.scale)
        words = f"The intermediate values lose information: the inputs add {lost} to the true ones."
        said.append(Text(words, "bad"))
    return said


def _stages(study: Study) -> list[Block]:
    if not (blame := study.blame):
        return []
    bars = [
        Interval(stage.name, stage.cost, tone="bad" if stage.name == blame.culprit else "plain")
        for stage in blame.stages
    ]
    words = (
        f"On the {blame.rows:,} dev rows with every value known, the pipeline has {study.metric} "
        f"{level(blame.score, study.scale)}. A last stage learned from the true intermediate "
        f"values has {level(blame.given_truth, study.scale)}, which includes label noise and "
        "whatever those values leave out."
    )
    return [Intervals(bars, study.scale, are_differences=True), Text(words, "muted")]
