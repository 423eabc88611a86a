import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from evocf.cli.reading import csv_layout, reader
from evocf.cli.reading.levels import ExpectedColumn
from evocf.cli.reading.reader import opened
from evocf.options.typed import Spellings

CLEAN = "income,debt,home,insured\n30000,0.5,None,True\n1200,1.234,NA,False\n41000,,own,True\n"
TABLE = pd.DataFrame(
    {
        "income": [30000, 1200, 41000],
        "debt": [0.5, 1.234, np.nan],
        "home": ["None", "NA", "own"],
        "insured": [True, False, True],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.234", '"1,234"'),
    "thousands points": GERMAN.replace("000;", ".000;").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("30000", '"30,000"'),
    "thousands spaces": GERMAN.replace("30000", "30\u202f000"),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "bare separators": ";;;\n" + GERMAN.replace("\n", "\n;;;\n"),
    "title": "Loans\nExported on 3 May, by the branch\n\n" + CLEAN,
    "padded title": "Loans, all of them;;;\n;;;\n" + GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "letter case": CLEAN.replace("income,debt", "Income,DEBT").replace("True", "TRUE"),
    "missing marker": CLEAN.replace(",,", ",NA,"),
    "spreadsheet's missing marker": CLEAN.replace(",,", ",#N/A,"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.fixture
def read(tmp_path):
    def read(text, types=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with opened(path, options, lambda header: list(TABLE) if header else []) as file:
            return file.read(
                {name: ExpectedColumn((types or {}).get(name)) for name in file.header}, []
            )

    return read


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_gives_the_clean_table(read, form):
    assert_frame_equal(read(SAVED[form]), TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1;x\n1.234;y\n", "Line 3 has '1.234' in 'a', which is 1.234 with --decimal point"),
        ("a;b\n1;x\n1,234;y\n", "1234 with --decimal point and 1.234 with --decimal comma"),
        ('a,b\n"1,234",x\n', "--decimal point"),
        ("a;b\nx;0,5\ny;1,5\nz;0.5\n", "among numbers with a decimal"),
        ("zip,b\n12345,x\n01234,y\n", "Line 3 has '01234' in 'zip', with a leading zero"),
        ("T\n\na,b\nx,1.5\n\nx,2.5\ny,ask\n", "Line 7 has 'ask' in 'b', among numbers.*--type 'b'"),
        ("a,b\nx,True\nx,False\ny,maybe\n", "'maybe' in 'b', among true and false"),
        ("a,b\nx,45%\ny,5%\n", "'45%' in 'b', a number with a unit"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has more cells than the header's 2"),
        ("a,b\n" + "1,2\n" * 400 + "3,4,5\n", "Line 402 has more cells than the header's 2"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "Line 4, 'Total', looks like a total or a note"),
        ("a,b,c\nx,2,1\ny,3,1\n\nSource: the bank\n", "Line 5, 'Source: the bank'"),
        ('a,b\n1,"x\n2,y\n', "quotation mark"),
        ("income,b,b\n1,2,3\n", "more than one column named 'b'"),
        ('a,b\n"x\n\nx",1\ny,2\ny,3\nz,"ask\n"\ny,4', "Line 7 has 'ask"),
        ('a,b\r\n"x\r\nx",1\r\ny,2\r\nTotal,3', "Line 5, 'Total'"),
        ('a,b\n"x\nx",2\n3,4,5\n6,7\n8,9\n', "Line 4 has more cells"),
        ('a,b\n"x\n\nx",2\n' + "1,2\n" * 400 + "3,4,5\n", "Line 405 has more cells"),
        ('T\n\na,b\n"x\nx",2\ny,3\n"z,4\ny,5\n', "quotation mark from line 7 on"),
        ("1,2\n3,4\n", "Line 1 holds numbers"),
        ("a,b\n", "no rows below the header"),
        ("\n", "no header"),
        ("a,b\nKöln,1\n".encode("cp1252"), "not utf-8-sig text.*--encoding"),
        ("a,b\nx,1\n".encode("utf-16-le"), "NUL characters.*--encoding"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_what_is_unclear_is_refused_with_its_place_and_cure(read, text, message):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a;b\n1.234;x\n", {"decimal": "point"}, [1.234]),
        ("a;b\n1.234;x\n", {"decimal": "comma"}, [1234]),
        ("a,b\n1.234,x\n", {}, [1.234]),
        ("a,b\n1.234,0.5\n", {"decimal": "comma"}, [1.234]),
        ("a,b\nNone,1\n", {}, ["None"]),
        ("a\n01\n12\n", {"types": {"a": "text"}}, ["01", "12"]),
        ("a\n01\n12\n", {"types": {"a": "number"}}, [1, 12]),
        ("a\n1\n2\n3+\n", {"types": {"a": "text"}}, ["1", "2", "3+"]),
        ("a\n−5\n+1e3\n", {}, [-5.0, 1000.0]),
        ("a\n9007199254740993\n", {}, [2**53 + 1]),
        ('a,b\n"x, y",1\n"two\nlines",2\n', {}, ["x, y", "two\nlines"]),
        ("a,b\nKöln,1\n".encode("cp1252"), {"encoding": "cp1252"}, ["Köln"]),
        ("a\tb\nKöln\t1\n".encode("utf-16"), {"encoding": "utf-16"}, ["Köln"]),
    ],
)
def test_values(read, text, options, expected):
    values = read(text, **options)["a"].tolist()
    assert (values, list(map(type, values))) == (expected, list(map(type, expected)))


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_floats_are_exact_in_every_column(read, separator, decimal):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["a", "b"])
    text = table.to_csv(index=False, sep=separator, decimal=decimal)
    assert_frame_equal(read(text), table, check_exact=True)


def test_cells_far_below_the_head_follow_the_same_rules(read):
    head = "a;b\n" + "x;0,5\n" * 400
    assert read(head + "y;1.234\n")["b"].iloc[-1] == 1234
    assert np.isnan(read(head + "y;n/a\n")["b"].iloc[-1])
    with pytest.raises(ValueError, match="Line 402 has 'soon' in 'b'"):
        read(head + "y;soon\n")


def test_a_row_of_missing_numbers_keeps_its_place(read):
    for row in ("NA,NA", ",NaN", '"#N/A",'):
        assert len(read(f"a,b\n0.5,0.5\n{row}\n1.5,1.5\n")) == 3


def test_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="2,001 columns; the limit is 2,000"):
        read(",".join(f"c{n}" for n in range(2001)) + "\n1\n")
    monkeypatch.setattr(csv_layout, "MAX_CELLS", 11)
    with pytest.raises(ValueError, match="more cells than the limit of 11"):
        read(CLEAN)
    monkeypatch.setattr(reader, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit of 10 bytes"):
        read(CLEAN)


def test_names_that_differ_only_in_case_stay_apart():
    assert Spellings(["age"]).respell(["Age", "age"]) == ["Age", "age"]
    with pytest.raises(ValueError, match="'AGE' could be any of 'age', 'Age'"):
        Spellings(["age", "Age"]).spelling("AGE")
