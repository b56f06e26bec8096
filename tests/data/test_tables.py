import gzip
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from xlsxwriter import Workbook

from orthogon.data.tables import read_table, write_table
from orthogon.errors import InputError

CLEAN = pl.DataFrame(
    {
        "id": ["007", "010", "123"],
        "city": ["Köln", "São Paulo", "Oslo"],
        "price": [1234.5, None, -0.25],
        "day": [date(2024, 2, 1), date(2024, 2, 13), date(2024, 12, 31)],
    }
)
TEXT = CLEAN.write_csv()
GERMAN = """id;city;price;day
007;Köln;1.234,5;01.02.2024
010;São Paulo;;13.02.2024
123;Oslo;-0,25;31.12.2024
"""
SAVED = {
    "plain": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16 tabs": TEXT.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "windows with a comment": f"# Export\n{GERMAN}".encode("cp1252"),
    "declared separator": f"sep=;\n{GERMAN}".encode(),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "title": f"Sales, by city\nExported 2024\n\n{TEXT}".encode(),
    "padded title": f"Sales,,,\n,,,\n{TEXT}".encode(),
    "comment": f"# made by a script\n{TEXT}".encode(),
    "blank rows": TEXT.replace("\n", "\n\n,,,\n").encode(),
    "total": f"{TEXT}Total,,1234.25,\n\nSource: the ledger\n".encode(),
    "spaces": TEXT.replace(",", " , ").encode(),
    "trailing separator": TEXT.replace("\n", ",\n").encode(),
    "pandas index": CLEAN.to_pandas().to_csv().encode(),
    "NA": TEXT.replace(",,", ",NA,").encode(),
    "question mark": TEXT.replace(",,", ",?,").encode(),
    "currency": TEXT.replace("1234.5", '"$1,234.50"').replace("-0.25", "($0.25)").encode(),
    "month first": CLEAN.write_csv(date_format="%m/%d/%Y").encode(),
    "month names": CLEAN.write_csv(date_format="%d %b %Y").encode(),
    "header again": TEXT.replace("123,", "id,city,price,day\n123,").encode(),
}


def read(text, name="a.csv", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(name, **options)


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(way):
    assert_frame_equal(read(SAVED[way]), CLEAN)
    assert read(SAVED[way], raw=True).height == CLEAN.height


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx", "csv.gz", "parquet.gz"])
def test_what_is_written_is_read_back(suffix):
    write_table(CLEAN, f"a.{suffix}")
    assert_frame_equal(read_table(f"a.{suffix}"), CLEAN)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12%", "7.5%"], [0.12, 0.075]),
        (["1 234", "5"], [1234, 5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["3.5-", "\u22122"], [-3.5, -2]),
        (["1e-12", "NaN", "inf"], [1e-12, None, float("inf")]),
        (["TRUE", "False", "NA"], [True, False, None]),
        (["NA", "None", "EU"], ["NA", "None", "EU"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"]),
        (
            ["2024-01-02T03:00:00+02:00", "2024-01-02"],
            [datetime(2024, 1, 2, 1), datetime(2024, 1, 2)],
        ),
        (["1/13/2024 2:30 PM"], [datetime(2024, 1, 13, 14, 30)]),
        (['"open', "shut", 'a 5" nail'], ['"open', "shut", 'a 5" nail']),
        (['"one', "two", 'three"'], ['"one', "two", 'three"']),
        (["乘堵汞敷" * 3, "Köln"], ["乘堵汞敷" * 3, "Köln"]),
    ],
)
def test_cells(cells, values):
    assert read("x\tn\n" + "".join(f"{cell}\t1\n" for cell in cells))["x"].to_list() == values


def test_a_late_cell_decides_the_type():
    table = read("a,b,c\n" + "1,1,1\n" * 5000 + "1.5,007,x\n")
    assert table.row(-1) == (1.5, "007", "x")


def test_other_columns_settle_a_doubtful_mark():
    assert read("a;b\n1.234;0,5\n").row(0) == (1234, 0.5)
    assert read("a;b\n1.234;0.5\n").row(0) == (1.234, 0.5)


def test_rows_that_only_look_like_titles_or_totals_are_kept():
    assert read("kind,n\npartial,3\nnone,4\ntotal,5\n").height == 3
    assert read("a,,c\n1,2,3\n4,5,6\n").shape == (2, 3)
    assert read("text\none, two\nthree\nfour\nfive\n".replace("one, two", '"one, two"')).height == 4
    assert read("a,b,c\n1,2\n3,4\n5,6,7\n")["c"].to_list() == [None, None, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1.5,2\n3,4\n", "row of column names"),
        ("a,b,a\n1,2,3\n", "two columns called 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3, has 3 cells"),
        ("a,b,c\n1,2,3\n4,5", "line 3, fills only 2 of 3"),
        ("a,b,c\n1,2,\n4,5\n6,7,8\n", "line 3, fills only 2 of 3"),
        ('a,b\n1,2\n3,"open\n5,6\n', "line 3.*Close the quote"),
        ("a;b\n1,234;x\n", "'1,234' in column 'a'"),
        ("a;b\n1.234;x\n", "'1.234' in column 'a'"),
        ('{"a": 1}\n{"a": \n', "line 2"),
        ('{"a": {"0": 1, "1": 2}}', "an object for each row"),
        (b"\x89PNG\x00\x01\x02", "not text"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "Check that it is whole"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text, "bad.txt")
    assert "bad.txt" in str(caught.value)


def test_a_missing_file_suggests_its_neighbour():
    Path("churn.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'churn\.csv'"):
        read_table("chrun.csv")


def test_json_lines_with_nan_mixed_types_and_nesting():
    table = read('{"a": NaN, "b": 1, "c": {"d": 2}}\n\n{"a": 0.5, "b": "1"}\n', "a.jsonl")
    assert table.to_dict(as_series=False) == {"a": [None, 0.5], "b": ["1", "1"], "c.d": [2, None]}


def test_files_of_a_glob_are_typed_together():
    read("Day,n\n01/02/2024,1\n", "part[1].csv")
    read("n,day\n2.5,13/02/2024\n", "part[2].csv")
    assert read_table("part*.csv").rows() == [(date(2024, 2, 1), 1), (date(2024, 2, 13), 2.5)]
    read("n\n1\n", "part[3].csv")
    with pytest.raises(InputError, match="same columns"):
        read_table("part*.csv")


def test_a_folder_that_spark_wrote():
    for part in range(2):
        write_table(CLEAN, f"table/part-{part}.parquet")
    assert read_table("table").height == 6


def test_the_table_is_found_on_a_later_sheet_with_every_digit():
    rows = [["Report"], [], ["x", "id"], [1.25e-12, "007"], [0.1234567890123, "8"], ["Total", 15]]
    with Workbook("a.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Notes", "Made in May", "By finance"])
        sheet = book.add_worksheet("Data")
        for at, row in enumerate(rows):
            sheet.write_row(at + 1, 1, row)
    assert read_table("a.xlsx").rows() == [(1.25e-12, "007"), (0.1234567890123, "8")]


def test_among_several_tables_the_sheet_is_named_however_small_the_others():
    with Workbook("a.xlsx") as book:
        pl.concat([CLEAN] * 20).write_excel(book, "train")
        CLEAN.write_excel(book, "Test set")
        book.add_worksheet("blank")
    with pytest.raises(InputError, match=r"'train', 'Test set'.*'a\.xlsx#train'"):
        read_table("a.xlsx")
    assert_frame_equal(read_table("a.xlsx#test set"), CLEAN)
    with pytest.raises(InputError, match="Did you mean 'train'"):
        read_table("a.xlsx#trian")
    with pytest.raises(InputError, match="is empty"):
        read_table("a.xlsx#blank")
    with pytest.raises(InputError, match="would overwrite"):
        write_table(CLEAN, "a.xlsx", ["a.xlsx#train"])


def test_a_spreadsheet_s_truth_values_are_read_in_its_language():
    assert read("a;b\nWAHR;wahr\nFALSCH;falsch\n").rows() == [(True, "wahr"), (False, "falsch")]


def test_a_dict_of_single_values_is_one_row():
    assert read_table({"age": 37, "city": "Oslo", "x": None}).rows() == [(37, "Oslo", None)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows", [1, 3000])
def test_symbols_do_not_mislead_the_decoder(encoding, rows):
    text = "a,b\n" + "x,0\n" * rows + "€,1\nÀÉÎ,2\n"
    assert read(text.encode(encoding))["a"][-2:].to_list() == ["€", "ÀÉÎ"]


def test_raw_cells_are_written_back_unchanged():
    text = "id,Price ,ok\n007,1.50,TRUE\n8,NA,=1+1\n"
    write_table(read(text, raw=True), "b.csv")
    assert Path("b.csv").read_text() == text


def test_formulas_stay_text():
    cells = ["=1+1", "{=A1}", "@SUM(A1)", "+cmd", "-2.5", "http://example.com"]
    frame = pl.DataFrame({"=name": cells})
    write_table(frame, "a.xlsx")
    assert_frame_equal(read_table("a.xlsx"), frame)
    write_table(frame, "a.csv", escape=True)
    escaped = read_table("a.csv")["'=name"].to_list()
    assert escaped == ["'=1+1", "{=A1}", "'@SUM(A1)", "'+cmd", "-2.5", "http://example.com"]


@pytest.mark.parametrize("name", ["a.doc", "a.csv", "a.xlsx"])
def test_what_a_format_cannot_hold_is_refused(name):
    with pytest.raises(InputError, match=r"(?i)parquet"):
        write_table(pl.DataFrame({"x": [[1, 2]]}), name)
    assert not list(Path().iterdir())


def test_tables_in_memory():
    from scipy.sparse import coo_array

    for source in (
        CLEAN.lazy(),
        CLEAN.to_arrow(),
        CLEAN.to_dicts(),
        CLEAN.to_dict(as_series=False),
    ):
        assert_frame_equal(read_table(source), CLEAN)
    for source in (np.eye(2), coo_array(np.eye(2)), [[1, 0], [0, 1]], np.eye(2).reshape(2, 1, 2)):
        assert read_table(source).rows() == [(1, 0), (0, 1)]
    odd = pd.DataFrame(
        {0: [1, "a", None], "bin": pd.cut([1, 2, 3], 2), "n": pd.array([1, None, 3])}
    )
    assert read_table(odd).row(1) == ("a", "(0.998, 2.0]", None)
    with pytest.raises(InputError, match="'int'"):
        read_table(3)


words = st.text('ab ,;\t"\né', max_size=6).map(lambda text: f"x{text}y")


@given(
    st.lists(st.tuples(words, st.integers(-9999, 9999), words), min_size=1), st.sampled_from(",;\t")
)
def test_any_quoted_text_survives(rows, separator):
    frame = pl.DataFrame(rows, schema=["a", "b", "c"], orient="row")
    assert_frame_equal(read(frame.write_csv(separator=separator)), frame)
