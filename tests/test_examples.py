import runpy
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

import orthogon

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "gaining"),
    [
        ("sklearn_pipeline", "more-capacity"),
        ("lightgbm_model", "regularize"),
        ("training_function", "train-longer"),
        ("pytorch_model", "more-capacity"),
        ("keras_model", "train-longer"),
    ],
)
def test_an_example_finds_the_setting_that_was_wrong(name, gaining, monkeypatch):
    if name == "keras_model" and sys.version_info >= (3, 15) and not find_spec("keras"):
        pytest.skip("Keras needs h5py, which has no build for Python 3.15 yet")

    def unhurried(diagnose, *data, **options):
        return diagnose(*data, **options | {"budget": "10m", "jobs": 1})

    monkeypatch.setattr(orthogon, "diagnose", partial(unhurried, orthogon.diagnose))
    report = runpy.run_path(f"{EXAMPLES}/{name}.py", run_name="__main__")["report"]
    assert {advice.action: advice.evidence for advice in report.advice}[gaining] == "measured"
