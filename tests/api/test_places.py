from pathlib import Path

import pytest

import orthogon

ROWS = "label,prediction\n" + "a,a\nb,b\nb,a\n" * 20


def test_every_command_saves_its_result_as_a_page_or_as_json():
    Path("rows.csv").write_text(ROWS)
    result = orthogon.score("rows.csv", report="score.json")
    assert Path("score.json").read_text() == result.to_json()
    orthogon.gaps(train="1%", dev="9%", report="gaps.html")
    assert "Variance costs you most" in Path("gaps.html").read_text()


def test_an_output_is_refused_before_the_model_runs():
    Path("rows.csv").write_text(ROWS)
    Path("mine.py").write_text("open('ran', 'w').close()\n")
    for out in ("rows.csv", "mine.py"):
        with pytest.raises(orthogon.InputError, match=f"overwrite the input {out}"):
            orthogon.diagnose("rows.csv", model="mine.py:model", export_trials=out)
    assert not Path("ran").exists()


def test_a_file_in_a_folder_that_is_read_is_an_input_but_a_page_is_not():
    Path("run").mkdir()
    Path("run/history.csv").write_text("loss,val_loss\n0.9,0.7\n0.7,0.6\n")
    Path("run/trainer_state.json").write_text("{}")
    with pytest.raises(orthogon.InputError, match="overwrite"):
        orthogon.curves("run", report="run/trainer_state.json")
    Path("run/trainer_state.json").unlink()
    for _ in range(2):
        orthogon.curves("run", report="run/curves.html")


def test_a_column_or_a_text_is_not_taken_for_a_file():
    Path("rows.csv").write_text(ROWS.replace("label", "pet.html"))
    Path("pet.html").write_text("old")
    orthogon.score("rows.csv", label="pet.html", report="pet.html")
    assert "<html" in Path("pet.html").read_text()
    texts = ["good " * 200, "bad " * 200] * 10
    orthogon.diagnose(texts, [1, 0] * 10, budget=0, report="pet.html")
    assert "Diagnosis of" in Path("pet.html").read_text()


def test_a_report_takes_the_place_of_no_other_kind_of_file():
    Path("rows.csv").write_text(ROWS)
    with pytest.raises(orthogon.InputError, match=r"ends in \.html or \.json"):
        orthogon.score("rows.csv", report="orthogon.toml")
    with pytest.raises(orthogon.InputError, match="both"):
        orthogon.split("rows.csv", out="split.json", report="split.json")
