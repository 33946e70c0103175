"""A message about a file says where a cell is, and never what it holds: messages end up in logs."""

import traceback

import pandas as pd
import pytest

from audit_core import InputError, analyze, audit, check, split

SECRET = "8675"
SCHEMA = {"job": {"labels": ["a", "b"]}, "pay": {"min": 0, "max": 999}}


def table(line, header="job,pay", usual=lambda row: f"{'ab'[row % 2]},{100 + 7 * row}"):
    return "\n".join([header, *map(usual, range(9)), line, *map(usual, range(9, 20))])


def runs(line):
    return table(line, "member,score", lambda row: f"{row % 2},{row}.5")


def run(path, **settings):
    return audit(engine="simulated", data=path, runs=20, jobs=1, **settings)


def checked(path):
    clean = pd.DataFrame({"job": list("abab"), "pay": [1, 2, 3, 4]})
    return check(path, clean, clean)


def told(call, *arguments):
    """All that a log would show of the error, with its causes."""
    with pytest.raises(InputError) as raised:
        call(*arguments)
    return "".join(traceback.format_exception(raised.value, limit=0))


@pytest.mark.parametrize(
    ("text", "call", "place"),
    [
        (table("a,8675x"), run, "Line 11, column 'pay'"),
        (table('a,"1,675"'), run, "Line 11, column 'pay'"),
        (table("a,8675e999"), run, "Line 11, column 'pay'"),
        (table("a,1,8675"), run, "Line 11"),
        (table('a,"8675"x'), run, "Line 11"),
        (table("x8675,"), run, "Line 11"),
        (table("a,8675-01-01", usual=lambda row: f"a,2020-01-{row + 1:02}"), run, "Line 11, column 'pay'"),
        (table("a,1", "x8675,8675"), run, "Line 1"),
        (table("a,1", "x8675,x8675"), run, "Line 1"),
        (table("a,8675"), lambda path: run(path, schema=SCHEMA), "Line 11, column 'pay'"),
        (table("x8675,5"), lambda path: run(path, schema=SCHEMA), "Line 11, column 'job'"),
        (table("a,8675x"), lambda path: run(path, schema=SCHEMA), "Line 11, column 'pay'"),
        (table('a,"1,675"'), checked, "Line 11, column 'pay'"),
        (table('a,"1,675"'), lambda path: check(path, path), "Line 11, column 'pay'"),
        (table('a,"1,675"'), lambda path: split(path, plant=1), "Line 11, column 'pay'"),
        (table("a,1,8675"), checked, "Line 11"),
        (table("a,1", "x8675,8675"), checked, "Line 1"),
        (runs("8675,1"), analyze, "Line 11, column 'member'"),
        (runs("1,x8675"), analyze, "Line 11, column 'score'"),
        (runs("1,2,8675"), analyze, "Line 11"),
        (table("a,b", "x8675,y8675", lambda row: "a,b"), analyze, "Line 1"),
    ],
)
def test_no_message_quotes_a_cell(tmp_path, text, call, place):
    (path := tmp_path / "table.csv").write_text(text)
    message = told(call, path)
    assert place in message and SECRET[1:] not in message


def test_the_text_of_a_table_in_place_of_its_path_is_not_quoted():
    assert SECRET not in told(run, table("a,8675"))
