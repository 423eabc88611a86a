import pandas as pd
import pytest

from evocf.files.text import csv_lines, inert_cell, printable, write_csv


def test_control_characters_are_shown_as_escapes():
    assert printable("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-x", "@a", " =1", "\tx"])
def test_a_formula_is_made_text(cell):
    assert inert_cell(cell) == f"'{cell}"


def test_names_and_levels_are_guarded_but_numbers_are_not():
    table = pd.DataFrame({"=a": [-1.5, None], 2: pd.Categorical(["=b", None]), "c": [-1, "a=b"]})
    assert csv_lines(table) == "'=a,2,c\r\n-1.5,'=b,-1\r\n,,a=b\r\n"
    assert table[2][0] == "=b"


def test_a_csv_starts_with_a_byte_order_mark(tmp_path):
    write_csv(tmp_path / "t.csv", pd.DataFrame({"é": [1]}, index=[9]))
    assert (tmp_path / "t.csv").read_bytes() == "\ufeffé\r\n1\r\n".encode()
