import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orthogon
from orthogon.data.load import load
from orthogon.errors import InputError


@pytest.mark.parametrize(
    ("label", "classes", "truth"),
    [
        ([1, 1.0, "1", "0"], ("0", "1"), [1, 1, 1, 0]),
        (["Yes", "yes ", "Yes", "no"], ("no", "Yes"), [1, 1, 1, 0]),
        (["yes", "yes", "Y", "0"], ("no", "yes"), [1, 1, 1, 0]),
        (["cat", "cat", "Cat.", "\uff43at", "dog"], ("cat", "dog"), [0, 0, 0, 0, 1]),
        (["Yes", "No", "None", "NA"], ("No", "None", "Yes"), [2, 0, 1, -1]),
        (["NA", "EU", "None", "?", ""], ("EU", "NA", "None"), [1, 0, 2, -1, -1]),
        (["yes", "no", "NA"], ("no", "yes"), [1, 0, -1]),
        (["10", "2", "NA"], ("2", "10"), [1, 0, -1]),
        ([0, 0], ("0", "1"), [0, 0]),
        ([True, False], ("false", "true"), [1, 0]),
        (list("ABCDEFGHIJabcdefghij"), tuple("ABCDEFGHIJabcdefghij"), list(range(20))),
    ],
)
def test_classes(label, classes, truth):
    dataset = load({"label": label}, needs_label=False)
    assert (dataset.classes, dataset.truth.tolist()) == (classes, truth)


@given(st.lists(st.integers(-3, 3), min_size=1), st.randoms())
def test_spelling_never_makes_a_prediction_wrong(label, chance):
    said = [chance.choice(["{}", "{}.0", " {} ", "{:+}"]).format(value) for value in label]
    dataset = load({"label": label, "prediction": said})
    assert [dataset.class_values[code] for code in dataset.predictions.values] == label


@pytest.mark.parametrize(
    ("table", "task"),
    [
        ({"label": [3, 5, 6, 8] * 10}, "classification"),
        ({"label": range(1, 101)}, "regression"),
        ({"label": [120, 450, 300, 990]}, "regression"),
        ({"label": [1.5, 2.0, 2.5] * 10}, "regression"),
        ({"label": ["1,5", "2,25", "3"]}, "regression"),
        ({"label": list(range(100)) * 5}, "classification"),
        ({"label": np.random.default_rng(0).geometric(0.1, 5000).clip(1, 30)}, "regression"),
        ({"label": [3, 5, 6] * 10, "prediction": [3.2, 5.1, 5.5] * 10}, "regression"),
    ],
)
def test_the_task_is_inferred(table, task):
    assert load(table).task == task


@pytest.mark.parametrize(
    ("label", "metric", "task"),
    [
        ([1, 2, 3, 4, 5] * 9, "MAE", "regression"),
        ([1, 2, 3, 4, 5] * 9, ["rmse", "r2"], "regression"),
        ([1, 2, 3, 4, 5] * 9, "own.py:cost", "classification"),
        (list(range(100, 130)) * 3, None, "regression"),
        (list(range(100, 130)) * 3, "f1", "classification"),
        (list(range(1000, 2000)) * 3, "error", "regression"),
        ([0.5, 1.25, 3.0] * 3, "accuracy", "regression"),
        (["a", "b"], "mae", "classification"),
    ],
)
def test_the_metric_settles_a_task_that_the_label_leaves_open(label, metric, task):
    assert load({"label": label}, metric=metric).task == task


@pytest.mark.parametrize(
    ("label", "given_positive", "positive"),
    [
        (["Yes", "Yes", "No"], None, "Yes"),
        (["ok", "ok", "bad"], None, "bad"),
        ([0, 1, 1], "0", "0"),
    ],
)
def test_the_positive_class(label, given_positive, positive):
    dataset = load({"label": label}, positive=given_positive)
    assert dataset.classes[dataset.positive] == positive


def test_predictions_share_the_classes_and_may_be_blank():
    dataset = load(
        {"label": ["cat", "dog", "cat", "dog"], "prediction": ["Cat", "fox", None, "NA"]}
    )
    assert dataset.classes == ("cat", "dog", "fox")
    assert dataset.predictions.values.tolist() == [0, 2, -1, -1]
    assert load({"label": ["no", "yes"], "prediction": [1, 1]}).predictions.values.tolist() == [
        1,
        1,
    ]
    assert load({"label": [0.5, 2.5], "prediction": [None, 1]}).predicted.tolist() == [False, True]
    assert load({"label": [0, 1], "prediction": [None, None]}).predictions is None


def test_class_probabilities_are_matched_by_name():
    dataset = load(
        {
            "prob_dog": [0.7, 0.1, None],
            "Prob_Fox": [0.10002, 0.1, None],
            "prob_cat": [0.2, 0.8, None],
            "label": ["cat", "cat", "dog"],
        }
    )
    assert (dataset.classes, dataset.predictions.values.tolist()) == (
        ("cat", "dog", "Fox"),
        [1, 0, -1],
    )
    expected = [[0.2, 0.7, 0.1], [0.8, 0.1, 0.1], [np.nan] * 3]
    np.testing.assert_allclose(dataset.predictions.probabilities, expected, atol=1e-4)
    assert not dataset.roles.features


@pytest.mark.parametrize(
    ("column", "chances", "options"),
    [
        ("p", [0.2, 0.9, 0.6], {"probability": "p"}),
        ("p", [0.8, 0.1, 0.4], {"probability": "p", "positive": 0}),
        ("prob_1", [0.2, 0.9, 0.6], {}),
        ("prob_0", [0.8, 0.1, 0.4], {"probability": "prob_0"}),
        ("prediction", [0.2, 0.9, 0.6], {}),
    ],
)
def test_one_probability_for_two_classes(column, chances, options):
    dataset = load({"label": [0, 1, 0], column: chances}, **options)
    assert (dataset.classes, dataset.predictions.values.tolist()) == (("0", "1"), [0, 1, 1])
    np.testing.assert_allclose(dataset.predictions.probabilities[:, 1], [0.2, 0.9, 0.6])


def test_a_feature_that_starts_with_prob_is_a_feature():
    assert load({"label": [0, 1], "prob_rain": [0.1, 0.2]}).roles.features == {
        "prob_rain": "number"
    }


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"label": ["a", "b"], "prediction": [0, 1]}, {}, "same way"),
        ({"label": [-1, 1] * 10, "prediction": [0, 1] * 10}, {}, "same way"),
        ({"label": [1, 2, 3] * 10, "prediction": [0, 1, 2] * 10}, {}, "same way"),
        ({"label": ["a", "b"], "prediction": [0.2, 0.7]}, {}, "--positive"),
        ({"label": ["a", "b", "c"], "prediction": [0.2, 0.7, 0.1]}, {}, "not classes"),
        ({"label": [0, 1], "prediction": [-2.5, 3.5]}, {}, "logit"),
        ({"label": ["a", "b"], "prob_0": [0.2, 0.7], "prob_1": [0.8, 0.3]}, {}, "prob_<label>"),
        (
            {"label": ["a", "b"], "prob_a": [0.2, 0.7], "prob_b": [0.8, 0.1]},
            {},
            "row 2 .* 0.8, not 1",
        ),
        ({"label": list("abc"), "p": [0.1] * 3}, {"probability": "p"}, "two classes"),
        (
            {"label": list("aab") * 20, "p": [0.9, 0.8, 0.1] * 20},
            {"probability": "p"},
            "chance of 'a'",
        ),
        (
            {"label": [0, 1], "prediction": [0, 1], "p": [0.9, 0.8]},
            {"probability": "p"},
            "confidence",
        ),
        ({"label": ["a", "b"]}, {"positive": "c"}, "not among the labels"),
        ({"label": [f"{n}.5" for n in range(30)] + ["ask"]}, {}, "row 31 .* 'ask'"),
        ({"label": [f"C-{n}" for n in range(50)]}, {}, "of its own"),
        ({"label": [0.5, 1.5, np.inf]}, {}, "row 3"),
    ],
)
def test_answers_that_would_be_misread_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        load(table, **options)


def test_many_codes_stay_classes_under_a_useless_model_and_amounts_under_a_poor_one():
    rng = np.random.default_rng(0)
    label = np.concatenate([np.arange(300).repeat(3), rng.integers(100, 200, 900)])
    rounded = np.rint(100 + label / 3 + rng.normal(0, 30, len(label))).astype(int)
    assert load({"label": label, "prediction": rng.permutation(label)}).task == "classification"
    assert load({"label": label, "prediction": rounded}).task == "regression"


def test_a_word_among_numbered_classes_is_pointed_out():
    [note] = load({"label": ["0", "1", "unsure", "1"]}).notes
    assert "'unsure' is read as a class" in note


def test_accents_make_one_category_however_they_are_stored():
    dataset = load({"city": ["K\u00f6ln", "Ko\u0308ln", "Oslo"], "label": [0, 1, 0]})
    assert dataset.frame["city"].n_unique() == 2


@pytest.mark.parametrize("classes", [3, 40])
def test_the_prediction_is_the_most_probable_class(classes):
    chances = np.random.default_rng(0).dirichlet(np.ones(classes), 50)
    chances[0] = np.nan
    table = {f"prob_{code}": column for code, column in enumerate(chances.T)}
    said = load({"label": [0, 1] * 25, **table}).predictions.values
    assert said.tolist() == [-1, *chances[1:].argmax(axis=1)]


@pytest.mark.parametrize("command", ["score", "slices", "diagnose"])
def test_commands_take_ratings_as_amounts_under_a_metric_for_amounts(command):
    table = {"x": [0.5, 1.5] * 25, "label": [1, 2, 3, 4, 5] * 10, "prediction": [3] * 50}
    assert "mae" in str(getattr(orthogon, command)(table, metric="mae", budget=0).to_dict())
