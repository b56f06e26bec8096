"""The table of actions: what each aims at, what it costs, and how it is done. Free of NumPy."""

from dataclasses import dataclass
from typing import Literal

type Effort = Literal["setting", "retraining", "new-data"]
EFFORTS: tuple[Effort, ...] = ("setting", "retraining", "new-data")


@dataclass(frozen=True)
class Action:
    """One thing that a user can do.

    Attributes:
        aims_at: The verdict code of the gap that it closes; empty for one on the measurement.
        how: How it is done, when no trial says anything more exact.
        side_effect: What else it moves.
        textbook: Whether the rule advises it for its gap, with nothing else known.
    """

    title: str
    aims_at: str
    effort: Effort
    how: str
    side_effect: str = ""
    textbook: bool = False


_BIAS, _VARIANCE, _MISMATCH = "avoidable-bias", "variance", "data-mismatch"

# These replace the model, so they can be judged against a user's predictions with no stand-in.
OTHER_MODELS = ("change-model", "transfer")

ACTIONS = {
    "more-capacity": Action(
        "Use a bigger model",
        _BIAS,
        "retraining",
        "Double the depth, the width or the number of trees, or weaken the penalty tenfold.",
        "It can raise variance.",
        textbook=True,
    ),
    "train-longer": Action(
        "Train longer", _BIAS, "retraining", "Train for four times the epochs.", textbook=True
    ),
    "tune-optimizer": Action(
        "Tune the optimizer",
        _BIAS,
        "retraining",
        "Try five times and a fifth of the learning rate.",
    ),
    "change-model": Action(
        "Change the model family",
        _BIAS,
        "retraining",
        "Try another family, such as boosted trees or a linear model.",
        "It moves variance too.",
        textbook=True,
    ),
    "move-threshold": Action(
        "Move the decision threshold", _BIAS, "setting", "orthogon score DATA --threshold best"
    ),
    "more-data": Action(
        "Collect more data",
        _VARIANCE,
        "new-data",
        "Collect and label four times the training rows.",
        textbook=True,
    ),
    "regularize": Action(
        "Regularize",
        _VARIANCE,
        "retraining",
        "Raise the L2 penalty tenfold, add dropout, or ask for more rows in each leaf.",
        "It can raise bias.",
        textbook=True,
    ),
    "augment": Action(
        "Augment the training rows", _VARIANCE, "retraining", "orthogon synthesize DATA --out DIR"
    ),
    "transfer": Action(
        "Start from a pretrained model", _VARIANCE, "retraining", "Fine-tune a pretrained model."
    ),
    "correct-prior": Action(
        "Correct the class prior",
        _MISMATCH,
        "setting",
        "Multiply each class's probability by its share in the target over its share in train.",
    ),
    "more-target-data": Action(
        "Add target rows to training",
        _MISMATCH,
        "new-data",
        "Label 500 more rows from real use, and add them to the training rows.",
        textbook=True,
    ),
    "reweight-source": Action(
        "Reweight the source rows",
        _MISMATCH,
        "retraining",
        "Weight each training row by how much it resembles the target.",
        "It can raise variance.",
    ),
    "synthesize": Action(
        "Make source rows look like the target",
        _MISMATCH,
        "retraining",
        "orthogon synthesize DATA --like TARGET --out DIR",
    ),
    "fix-split": Action("Fix the split", "", "retraining", "orthogon split DATA --out split.csv"),
    "fix-labels": Action("Check the suspect labels", "", "new-data", "orthogon review DATA"),
    "bigger-dev-set": Action(
        "Get a bigger dev set", "", "new-data", "Label more rows like dev, and judge on those."
    ),
    "add-train-dev": Action(
        "Hold out a train-dev set",
        "",
        "retraining",
        "orthogon split DATA --target COLUMN=VALUE --out split.csv",
    ),
    "score-dev": Action(
        "Get a score on dev",
        "",
        "setting",
        "Give predictions for dev rows, or a budget to train in. If you choose models by their "
        "test score, those rows are dev: pass them as --dev.",
    ),
    "score-train": Action(
        "Score the training rows",
        "",
        "setting",
        "Add the model's evaluation-mode predictions for training rows, with split = train.",
    ),
    "measure-human-level": Action(
        "Measure human level",
        "",
        "new-data",
        "Have people label 100 rows, and pass --human RATE or --annotations FILE.",
    ),
    "change-metric": Action("Change the metric", "", "setting", "--metric NAME"),
    "change-dev-set": Action(
        "Change the dev and test sets", "", "new-data", "Draw dev and test afresh from real use."
    ),
    "better-inputs": Action(
        "Find better inputs",
        "",
        "new-data",
        "Add columns that tell apart the rows the model gets wrong, or get cleaner labels.",
    ),
}
