"""Files as people save them give the clean file's result, or name the cause."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from surrolab.gp import inference
from surrolab.tables import cleaning, experiments, find_column, read_table, reading, write_table

NAMES = ["Harina", "água (%)", "yield"]
CLEAN = "Harina,água (%),yield\nwheat,61.5,1.468\népeautre,-3.25,\nrye blend,1200,failed\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "separator hint": f"sep=;\n{SEMICOLONS}".encode(),
    "title": f"Trial 3, spring, oven 2, week 9\n\n{SEMICOLONS}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "spaces": CLEAN.replace(",", " ,\xa0").replace("wheat ", '"wheat" ').encode(),
    "decomposed accents": CLEAN.replace("á", "a\u0301").replace("é", "e\u0301").encode(),
    "missing spelt out": CLEAN.replace("25,", "25,N/A").replace("failed", "FAILED").encode(),
    "typeset numbers": CLEAN.replace("-3", "−3").replace("1200", "1 200").encode(),
    "both marks": SEMICOLONS.replace("1200", "1.200,0").encode(),
    "percent signs": CLEAN.replace("5,", "5%,").replace("00,", "00 %,").encode(),
    "header again": CLEAN.replace("\nrye", "\nHarina,água (%),yield\nrye").encode(),
    "totals and footnote": f"{CLEAN}Total,1258.25,1.468\nweighed after two days\n".encode(),
}


@pytest.fixture
def load(tmp_path):
    def load(content, inputs=NAMES[:2], outcome="yield", **options):
        path = tmp_path / "runs.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return experiments(read_table(path, [*inputs, outcome], **options), inputs, outcome)

    return load


def assert_clean(data):
    assert data.X.to_numpy().tolist() == [["wheat", 61.5], ["épeautre", -3.25], ["rye blend", 1200]]
    np.testing.assert_array_equal(data.Y["yield"], [1.468, np.nan, np.nan])
    assert data.summary() == "Read 3 rows: 1 measured, 1 pending, 1 failed."


@pytest.mark.parametrize("variant", SAVED)
def test_every_way_of_saving_reads_alike(load, variant):
    assert_clean(load(SAVED[variant]))


def test_another_encoding_can_be_named(load):
    data = load("доза,yield\n1,2\n".encode("cp1251"), ["доза"], encoding="cp1251")
    assert data.X["доза"].tolist() == [1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\na,yield\n1,2\n\nten,3\n", r"Row 6, column 'a': 'ten' is not a number"),
        ("a,yield\nlow,2\nlow,2\nhigh,3\n4,3\n", r"Row 2, column 'a'.*--categorical"),
        ("a,yield\n1,2\n2,~0.5\n", r"Row 3, column 'yield': '~0.5'.*'failed'"),
        ("a,yield\n1,#DIV/0!\n", "#DIV/0!"),
        ("a,yield\n1,1e999\n", "not a number"),
        ("a,yield\n10²,1\n5,1\n", "not a number"),
        ("a,yield\n25 °C,1\n30 °C,2\n", "units in the header"),
        ("a,yield\n30%,1\n0.4,2\n", "Row 3.*among percentages"),
        ("a;yield\n1.200;2,5\n950;3\n", "could be 1.2 or 1200"),
        ('a,yield\n"1,200",2\n', "could be 1200 or 1.2"),
        ("a,yield\n1,5,2\n", "row 2 has 3 cells"),
        ('a,yield\n1,2\n"3,4\n5,6\n', "row 3: a quotation mark"),
        ("a,a,yield\n1,2,3\n", "several columns"),
        ("a,yield\n,1\n", "No row has a value"),
        ("\n \n", "is empty"),
        (b"PK\x03\x04\x00\x00", "not plain text"),
    ],
)
def test_what_cannot_be_read_is_named(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content, ["a"])


@pytest.mark.parametrize(("mark", "value"), [(".", 1.2), (",", 1200)])
def test_the_decimal_mark_settles_the_doubt(load, mark, value):
    assert load("a;yield\n1.200;2\n", ["a"], decimal=mark).X["a"].item() == value


def test_dropped_rows_and_near_twin_levels_are_noted(load):
    data = load("a,b,yield\nCo,1,1\nCO,n.d.,2\nCO,2,3\nNone,3,4\nNa,4,5\n", ["a", "b"])
    assert data.X["a"].tolist() == ["Co", "CO", "None", "Na"]
    assert data.notes[0] == "Dropped 1 row with no value for an input ('b'): row 3."
    assert "'Co', 'CO' are read as different levels" in data.notes[1]


def test_an_exact_name_wins_and_a_loose_one_must_be_unique():
    columns = ["Proteína (%)", "PROTEINA (%)", "FCR ", 7]
    assert [find_column(columns, name) for name in [*columns[:2], "fcr", "7"]] == columns
    with pytest.raises(ValueError, match="several columns"):
        find_column(columns, "proteina (%)")
    with pytest.raises(ValueError, match="Did you mean 'FCR '"):
        find_column(columns, "FRC")


def test_a_frame_may_have_any_index_and_dtypes_and_is_left_alone():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int64"),
            "lot": pd.Categorical([10, 20, 10]),
            "y": pd.array(["1,5", "2", None], "string"),
        },
        index=[4, 4, 4],
    )
    before = frame.copy()
    data = experiments(frame, ["n", "lot"], "y")
    assert data.X.to_numpy().tolist() == [[1, "10"], [3, "10"]]
    assert data.Y["y"].iloc[0] == 1.5 and data.pending.tolist() == [False, True]
    pd.testing.assert_frame_equal(frame, before)
    with pytest.raises(ValueError, match="can't be both"):
        experiments(frame, ["n", "y"], "Y")


def test_a_workbook_is_searched_for_the_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "runs.xlsx"
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Runs")
    for row in [
        ["Trial"],
        [],
        [None, "diet", "dose", "y"],
        [None, "a", 0.3, 1],
        [None, None, 0.07, 2],
    ]:
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    sheet["C4"].number_format = sheet["C5"].number_format = "0%"
    sheet["XFD100000"].number_format = "0.0"
    book.save(path)
    data = experiments(read_table(path, ["dose"]), ["diet", "dose"], "y")
    assert data.X.to_dict("index") == {4: {"diet": "a", "dose": 30}, 5: {"diet": "a", "dose": 7}}

    book.copy_worksheet(sheet).title = "Again"
    book.save(path)
    with pytest.raises(ValueError, match="'Runs', 'Again'"):
        read_table(path, ["dose"])
    assert len(read_table(path, ["dose"], sheet="again")) == 2
    path.write_text("not a workbook")
    with pytest.raises(ValueError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("saved", ["clean", "Windows"])
def test_a_written_sheet_reads_back_and_holds_no_formula(tmp_path, suffix, saved):
    (tmp_path / "in.csv").write_bytes(SAVED[saved])
    frame = pd.DataFrame({"=a": ["=1+1", "-", '@é;"x"'], "b": [-1.234, 1e-7, 1500.0], "y": np.nan})
    path = tmp_path / f"out{suffix}"
    write_table(frame, path, like=read_table(tmp_path / "in.csv"))
    back = experiments(read_table(path), ["=a", "b"], "y")
    assert back.X.to_numpy().tolist() == frame[["=a", "b"]].to_numpy().tolist()
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    else:
        assert all(line[0] in "'\"" for line in path.read_text("utf-8-sig").splitlines())


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (reading, "MAX_BYTES"),
        (reading, "MAX_ROWS"),
        (cleaning, "MAX_RESULTS"),
        (inference, "MAX_SETTINGS"),
        (cleaning, "MAX_LEVELS"),
    ],
)
def test_limits_are_stated(load, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 20)
    with pytest.raises(ValueError, match="limit"):
        load("a,yield\n" + "".join(f"run{i},1\n" for i in range(200)), ["a"])


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("inclusoin", "Did you mean 'inclusion'?"),
        ("dose,inclusion", "Name one column at a time."),
        (["dose"], "Name one column at a time."),
        ("pH", "The columns are 'dose', 'inclusion', 'weight'."),
    ],
)
def test_an_unknown_column_gets_one_hint(name, hint):
    with pytest.raises(ValueError, match="no column") as caught:
        find_column(["dose", "inclusion", "weight"], name)
    assert str(caught.value) == f"There is no column {name!r}. {hint}"


@pytest.fixture
def formulas(tmp_path):
    """Formulas as a program writes them, with no value; and as a spreadsheet saves them."""

    def save(saved=None):
        book, path = openpyxl.Workbook(), tmp_path / "runs.xlsx"
        for row in [["dose", "y", "double"], [1, 5, "=2*A2"], [2, 6, 4], ["Total", "=SUM(B2:B3)"]]:
            book.active.append(row)
        book.copy_worksheet(book.active)["C1"] = "triple"
        book.save(path)
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, re.sub(rb'<c r="C2".*?</c>', saved or rb"\g<0>", data))
        return path

    return save


@pytest.mark.parametrize("roles", [("dose", "double"), ("double", "y"), ("dose", "y", "double")])
def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(formulas, roles):
    frame = read_table(formulas(), ["double"])
    with pytest.raises(ValueError, match=r"Row 2, column 'double': the formula '=2\*A2' has never"):
        experiments(frame, *roles)
    assert experiments(frame, "dose", "y").Y["y"].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("saved", "value"),
    [
        (b'<c r="C2"><f>2*A2</f><v>2</v></c>', 2),
        (b'<c r="C2" t="str"><f>IF(A2,"",1)</f><v></v></c>', np.nan),
    ],
)
def test_a_calculated_formula_gives_its_value(formulas, saved, value):
    data = experiments(read_table(formulas(saved), ["double"]), "dose", "double")
    np.testing.assert_array_equal(data.Y["double"], [value, 4])


def test_a_misspelt_column_is_not_blamed_on_the_sheets(formulas):
    with pytest.raises(ValueError, match="Did you mean 'double'"):
        read_table(formulas(), ["dose", "duoble"])


@pytest.mark.parametrize("encoding", ["ascii", "hex", "no such"])
def test_a_wrong_encoding_is_named(load, encoding):
    with pytest.raises(ValueError, match=f"runs.csv can't be read as '{encoding}'"):
        load(CLEAN, encoding=encoding)
