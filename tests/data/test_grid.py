"""Rows that are not data are left out or refused, and rows that only look like them are kept."""

import random
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from orthogon.data.tables import read_table
from orthogon.errors import InputError

HEAD, EAST, WEST = "id,area,x,label\n", "a,East,1.5,1\nb,East,2,0\n", "c,West,4,1\nd,West,8,1\n"
TEXT = HEAD + EAST + WEST


def read(text):
    Path("a.csv").write_text(text, "utf-8")
    return read_table("a.csv")


SAVED = {
    "names over two rows": f"id,Measures,,label\nid,area,x,label\n{EAST}{WEST}",
    "a name merged over two rows": f"id,Measures,,\n,area,x,label\n{EAST}{WEST}",
    "header again after a mark": f"{HEAD}{EAST}\ufeff{HEAD}{WEST}",
    "header again in capitals": f"{HEAD}{EAST}{HEAD.upper()}{WEST}",
    "page heading": f"{HEAD}{EAST}Sales page 2 of 2,,,\n{HEAD}{WEST}",
    "subtotals": f"{HEAD}{EAST}Subtotal,,3.5,1\n{WEST}Subtotal,,12,2\nGrand Total,,15.5,3\n",
    "named subtotals": f"{HEAD}{EAST},East Total,3.5,\n{WEST},West Total,12,\nTotal,,15.5,\n",
    "subtotals named last": f"{HEAD}{EAST}-,Total East,3.5,1\n{WEST}-,Total West,12,2\n",
    "mean": f"{TEXT}Average,all,3.875,0.75\n",
    "total above many blank rows": f"{TEXT}Total,,,\n" + ",,,\n" * 40,
    "a title as wide as the table": f"Sales,as of,2024-01-31,draft\n\n{TEXT}",
    "footnotes": TEXT + "1) Estimated by the office,,,\n" * 20,
}


@pytest.mark.parametrize("way", SAVED)
def test_what_is_not_data_is_left_out(way):
    assert_frame_equal(read(SAVED[way]), read(TEXT))


@pytest.mark.parametrize("word", ["Total", "Ergebnis", "All", "合計", ""])
@pytest.mark.parametrize("form", ["{:.2f}", '"{:,.2f}"', "${:.2f}"])
def test_a_row_of_sums_is_left_out_under_any_word_and_in_any_spelling(word, form):
    amounts = [(900 + 37.5 * at, 1000 + at * at) for at in range(12)]
    rows = [*((f"shop {at}", *pair) for at, pair in enumerate(amounts))]
    rows.append((word, *map(sum, zip(*amounts, strict=True))))
    lines = [",".join([name, *map(form.format, pair)]) for name, *pair in rows]
    assert read("\n".join(["shop,label,prediction", *lines])).height == 12


def test_a_last_row_of_small_counts_is_not_taken_for_their_sum():
    for seed in range(100):
        chance = random.Random(seed)
        rows = [[chance.choice([0, 0, 0, 1, 2]) for _ in "abc"] for _ in range(12)]
        assert read(pl.DataFrame(rows, list("abc"), orient="row").write_csv()).height == 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}code,name,cm,class\n{EAST}{WEST}", "'cm', 'class' above numbers"),
        (f"id,Measures,,label\n,area,x,\n{EAST}{WEST}", "'x' above numbers"),
        (f"id,m,m,label\n,area,x,\n{EAST}{WEST}", "Keep one row of names"),
        (f"{HEAD}{EAST}id,area,label,x\n{WEST}", "row 3 names the columns again"),
        (f"{HEAD}{EAST}Subtotal,,99,7\n{WEST}", "row 3 .* looks like a subtotal"),
    ],
)
def test_what_could_be_data_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n3,4,5\n0,1,2\n",
        "id,film,n\n1,Up,8\n2,Heat,7\n3,Total Recall,6\n",
        "claim,repair\ndent,5\nglass,3\ntotal loss,\ndent,4\ntotal loss,\n",
        "text,label\nso very good,1\n#1 in my book,\nnot good,0\nnever seen the like,\n",
        "text,note,label\nfine,a,yes\npoor,b,no\nnot worth the total,,no\n",
        "text\ngood\nslow; dear\nfine\nbad\nlate; cold\nnice\n",
        'text\ngood\n""\nbad\n',
        "kind,x\na,ask\nb,1\na,2\nb,3\n",
    ],
)
def test_data_that_resembles_such_rows_is_kept(text):
    assert read(text).height == text.count("\n") - 1


def test_classes_called_average_or_total_lose_no_rows():
    for seed in range(60):
        chance, rows = random.Random(seed), range(30)
        words = chance.choice([["poor", "average", "good"], ["none", "partial", "total"]])
        columns = {
            "grade": [chance.choice(words) for _ in rows],
            "n": [chance.randrange(4) for _ in rows],
            "x": [chance.choice([None, 0.5, 1, 2]) for _ in rows],
        }
        frame = pl.DataFrame(columns, strict=False).select(chance.sample(list(columns), 3))
        assert read(frame.write_csv()).height == len(rows)
