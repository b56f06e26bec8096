import pytest
from hypothesis import given
from hypothesis import strategies as st

import orthogon

BIAS, VARIANCE, MISMATCH = "avoidable-bias", "variance", "data-mismatch"
RUNGS = ("human", "train", "train_dev", "dev", "test")


def from_percent(*rungs, **options):
    known = {name: f"{n}%" for name, n in zip(RUNGS, rungs, strict=False) if n is not None}
    return orthogon.gaps(**known, **options)


@pytest.mark.parametrize(
    ("rungs", "verdict"),
    [
        ((1, 8, None, 10), [BIAS, VARIANCE]),
        ((7.5, 8, None, 10), [VARIANCE, BIAS]),
        ((0, 15, None, 30), [BIAS, VARIANCE]),
        ((0, 1, 8, 10), [VARIANCE, MISMATCH]),
        ((0, 1, 1.5, 10), [MISMATCH]),
        ((0.5, 8.8, 9.1, 14.3, 14.8), [BIAS, MISMATCH]),
        ((0.1, 2, None, 2.1, 7), ["dev-overfit", BIAS]),
        ((None, 4, None, 4.5), ["cannot-tell", VARIANCE]),
        ((0.5, 0.3, None, 0.4), ["cannot-tell", VARIANCE]),
        ((4, 7, 10, 6, 6), [BIAS, VARIANCE]),
    ],
)
def test_known_verdicts(rungs, verdict):
    assert from_percent(*rungs).verdict == verdict


def test_cannot_tell_names_the_measurement_that_settles_it():
    shifted = from_percent(0, 1, None, 10, different_distributions=True)
    assert shifted.verdict[0] == "cannot-tell"
    assert shifted.advice[0].action == "add-train-dev"
    assert from_percent(None, 4, None, 4.5).advice[0].action == "measure-human-level"


def test_past_human_level_bias_is_unknown_and_says_why():
    result = from_percent(0.5, 0.3, None, 0.4).to_dict()
    assert result["gaps"]["avoidable_bias"] is None
    assert "past human" in {s["check"]: s["reason"] for s in result["skipped"]}["avoidable_bias"]


def test_an_easier_target_is_a_negative_mismatch():
    assert from_percent(4, 7, 10, 6, 6).gaps.data_mismatch.value == pytest.approx(-0.04)


def test_the_best_human_level_is_the_floor():
    result = orthogon.gaps(human=["3%", "1%", "0.7%", "0,5%"], train=0.05, dev="6%")
    assert (result.ladder.floor.value, result.verdict) == (0.005, [BIAS])


def test_a_target_that_is_harder_for_people_too_is_not_mismatch():
    assert from_percent(1, 2, 5, 12, human_target="8%").verdict == [VARIANCE, BIAS]


def test_a_gap_to_real_use_advises_another_dev_set():
    result = from_percent(1, 1, None, 1.5, 1.5, live="9%")
    assert (result.verdict, result.advice[0].action) == (["wrong-target"], "change-dev-set")


def test_the_rule_promises_no_more_than_lies_above_the_floor():
    assert from_percent(5, 0, None, 20).advice[0].gain.value == pytest.approx(0.15)
    assert from_percent(1, 1.01, None, 1.02).advice[0].action == "better-inputs"


def test_accuracies_given_as_errors_are_refused():
    with pytest.raises(orthogon.InputError, match="--metric"):
        from_percent(99, 92, None, 90)


def test_a_bare_number_is_refused_with_both_spellings():
    with pytest.raises(orthogon.InputError, match=r"8% or 0\.08"):
        orthogon.gaps(train="8", dev="10%")


@given(st.lists(st.none() | st.integers(0, 75), min_size=5, max_size=5).filter(lambda r: r[3]))
def test_accuracy_mirrors_error_and_every_unknown_has_a_reason(errors):
    by_error = from_percent(*errors)
    mirrored = [None if error is None else 100 - error for error in errors]
    assert from_percent(*mirrored, metric="accuracy").verdict == by_error.verdict != []
    assert by_error.advice
    result = by_error.to_dict()
    unknown = {name for name, known in (result["ladder"] | result["gaps"]).items() if not known}
    assert unknown == {skipped["check"] for skipped in result["skipped"]}


def test_a_bare_1_is_ambiguous_as_an_error_but_not_as_an_accuracy():
    with pytest.raises(orthogon.InputError, match="1% or 100%"):
        orthogon.gaps(train=1, dev="10%")
    assert orthogon.gaps(train=1, dev="90%", metric="accuracy").ladder.train.value == 1
