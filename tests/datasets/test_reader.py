import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gesr_lab import read_table
from gesr_lab.datasets import limits
from gesr_lab.datasets.reader import parse_table
from gesr_lab.datasets.reading import records

HEADER = "speed,load,friction\n"
ROWS = "1.5,1200,0.25\n2.25,15000,-0.5\n3.125,1234567,1250.75\n4,800,2\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
X = [[1.5, 1200], [2.25, 15000], [3.125, 1234567], [4, 800]]
Y = [0.25, -0.5, 1250.75, 2]
FRAME = pd.read_csv(io.StringIO(CLEAN))


def read(content, target="friction", **options):
    return read_table(content.encode() if isinstance(content, str) else content, target, **options)


def each_line(template, text=CLEAN):
    return "".join(template.format(line, i) + "\n" for i, line in enumerate(text.splitlines()))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SHEET = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "markdown": each_line("| {} |", HEADER + "---,---,---\n" + ROWS).replace(",", " | "),
    "aligned": FRAME.to_string(index=False),
    "aligned with an index": FRAME.to_string(),
    "whitespace and remarks": each_line("  {}  # run {}").replace(",", "  "),
    "remarks": HEADER + each_line("{} # run {}", ROWS),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": each_line('"{}"', GERMAN).replace(";", '","'),
    "a mark for each column": "speed;load;friction\n1,5;1200;0.25\n2,25;15000;-0.5\n"
    "3,125;1234567;1250.75\n4;800;2",
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234567", '"12,34,567"'),
    "thousands points": GERMAN.replace("1200", "1.200").replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1200", "1\xa0200").replace("1234567", "1 234 567"),
    "thousands apostrophes": CLEAN.replace("1234567", "1'234’567"),
    "signs": CLEAN.replace("-0.5", "−50%").replace("800", "$800").replace("1200", "1.2D+03"),
    "brackets": CLEAN.replace("-0.5", "(0.5)"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "cp1252": ("Prüfstand\n" + GERMAN).encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Pipe test, run 3, 2024\n\n" + GERMAN,
    "title with a stray quote": '"Pipe test\n' + CLEAN,
    "padded title": "Pipe test,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nSamples,4\nOperator,A,B\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "comments": "# one, 2, 3\n" * 2000 + CLEAN.replace("\n4,", "\n#9,9,9\n4,"),
    "header in a comment": "# made today\n# " + CLEAN.replace(",", " "),
    "units": HEADER + "m/s,kg,-\n" + ROWS,
    "groups": "Input,Input,Output\n" + CLEAN,
    "repeated header": CLEAN.replace("\n4,", "\n" + HEADER + "4,"),
    "footer": CLEAN + "\nSource: our lab, 2024, with thanks, to all\n",
    "labelled total": each_line("site {1},{0}") + "Total,10.9,1251567,1252.5\n",
    "bare total": CLEAN + "10.875,1251567,1252.5\n",
    "blank rows": each_line("{}\n,,\n  "),
    "blank columns": each_line(",{},,"),
    "trailing separator in rows": HEADER + each_line("{},", ROWS),
    "stray spaces": each_line(" {} ").replace(",", " , "),
    "exported index": FRAME.set_axis([7, 2, 9, 4]).to_csv(),
    "index exported twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "row names from R": '"speed" "load" "friction"\n'
    + each_line('"{1}" {0}', ROWS).replace(",", " "),
    "serial dates": "date," + HEADER + each_line("4529{1},{0}", ROWS),
    "no-break spaces in the header": HEADER.replace(",", "\xa0") + ROWS.replace(",", " "),
    "details above a blank line": "Operator,Ann,Bob\n\n" + CLEAN,
    "lined up with tabs": CLEAN.replace(",", "\t\t").replace("1234567\t", "1234567"),
    "labels with #": "id," + HEADER + each_line("#{1},{0}", ROWS),
    "text with line ends": each_line('{},"a, ""b""\n1,2,3,4"'),
    "xlsx": workbook(data=SHEET),
    "xlsx with a title and notes": workbook(
        about=[["Our test"]],
        data=[["Pipe test"], [], *([None, *row, datetime.date(2024, 1, 2)] for row in SHEET)],
    ),
    "xlsx with numbers as text": workbook(data=[SHEET[0], ["1,5", "1.200", 0.25], *SHEET[2:]]),
}


@pytest.mark.parametrize("block_bytes", [2**20, 7])
@pytest.mark.parametrize("target", ["Friction ", None])
@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_each_way_of_saving_gives_the_clean_result(kind, target, block_bytes, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", block_bytes)
    data = read(SAME_AS_CLEAN[kind], target)
    assert (data.feature_names, data.target_name) == (("speed", "load"), "friction")
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)


@pytest.mark.parametrize("top", ["", "Pipe test\n", "# made on the old rig\n"])
def test_no_header(top):
    data = read(top + ROWS, None)
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (X, Y, ("x1", "x2"))
    assert any("no header" in note for note in data.notes)


def test_a_title_does_not_choose_the_separator():
    assert read("Run 3, lab B\n\n0,12;6\n0,27;71\n-0,66;109\n", None).y.tolist() == [6, 71, 109]


def test_paths_and_files(tmp_path):
    path = tmp_path / "pipe.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert (read_table(path, "friction").name, read_table(str(path), 2).notes) == ("pipe", ())
    with path.open("rb") as file:
        assert read_table(file).y.tolist() == Y
        assert not file.closed
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'pipe\.csv\.gz'"):
        read_table(tmp_path / "pipe.csv")


def test_every_digit_survives():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-99, 99, (300, 2)))
    for text in (frame.to_csv(), frame.to_csv(sep=";", decimal=",")):
        assert np.array_equal(read(text, "1").y, frame[1])


def test_gaps_text_and_dates_are_reported_by_line():
    text = "day,site,x,spare,y\n" + "".join(
        f"2024-01-0{i + 1},s{i},{x},{'5' * (i == 0)},{i}\n\n"
        for i, x in enumerate(["1", "", "inf", "#DIV/0!", "10²", "6", "7"])
    )
    data = read(text, "y")
    assert (data.X.tolist(), data.y.tolist()) == ([[1], [6], [7]], [0, 5, 6])
    assert data.notes == (
        "Column 'x' has cells that are not numbers, such as '10²' in line 10; they count as gaps.",
        "Left out 1 column with dates or times: 'day'.",
        "Left out 1 column with text: 'site'.",
        "Left out 1 column with gaps in most rows: 'spare'.",
        "Dropped 4 of 7 rows: 'x' has no number in lines 4, 8, 10; 'x' is infinite in line 6.",
    )
    assert read(text, "y", inputs=["SPARE"]).X.tolist() == [[5]]
    assert parse_table(text.encode()).frame.loc[4, "site"] == "s1"


def test_a_short_row_is_never_shifted():
    data = read("a b c\n1 2 3\n4 6\n7 8 9\n1 1 1\n", "b", inputs="a")
    assert data.y.tolist() == [2, 8, 1]
    assert data.notes == ("Skipped line 3, with too few cells.",)


def test_data_that_only_resembles_a_summary_or_an_index_stays():
    data = read("grade,n,y\nAverage,1,1\nGood,2,4\nPoor,3,9\nAverage,4,16\n", "y")
    assert data.X.tolist() == [[1], [2], [3], [4]]


def test_names_are_kept_as_written():
    names = ("wind speed", "wind_speed", "T (°C)", "a<b>", "cost $", "NA", "2020")
    text = ",".join(names) + ",y\n" + "1,2,3,4,5,6,7,8\n" * 2
    assert read(text, "y").feature_names == names
    assert read("速度,y\n1,2\n".encode("shift_jis"), "y", encoding="shift_jis").feature_names == (
        "速度",
    )
    assert read('"wind speed" y\n0 1.5 2\n1 3.5 4\n', None).feature_names == ("wind speed",)
    assert read("wind speed   y\n1   2\n3   4\n", "y").feature_names == ("wind speed",)


@pytest.mark.parametrize(
    ("content", "settles", "y"),
    [
        ("x;y\n1;1,234\n2;2,500\n", {"decimal": ","}, [1.234, 2.5]),
        ('x,y\n1,"1,234"\n2,"2,500"\n', {"decimal": "."}, [1234, 2500]),
        ("x;y\n1;1.234\n2;2.500\n", {"decimal": ","}, [1234, 2500]),
        ("x;y\n1;1.5\n2;2,5\n3;3,5\n", {"decimal": ","}, [2.5, 3.5]),
        ("x;y\n" + "1;2\n" * 1500 + "1;1.000\n", {"decimal": ","}, [2] * 1500 + [1000]),
        ("0,1,2\n0.5,0.25,4.5\n", {"header_line": 1}, [4.5]),
        ("site,400,410,420\na,0.5,0.25,4.5\n", {"header_line": 1}, [4.5]),
        ("Our pipe test\n1 2\n3 4\n", {"header_line": 0}, [2, 4]),
        ("a,b\n1,2\n3,4\nx,y\n5,6\n7,8\n", {"header_line": 4}, [6, 8]),
        ("x:y\n1:2\n3:4\n", {"separator": ":"}, [2, 4]),
        (workbook(a=SHEET, b=[["x", "y"], [1, 2]]), {"sheet": "B"}, [2]),
    ],
    ids=range(11),
)
def test_a_doubt_names_the_argument_that_settles_it(content, settles, y):
    with pytest.raises(ValueError, match=f"{next(iter(settles))}="):
        read(content, None)
    assert read(content, None, **settles).y.tolist() == y


def test_a_decimal_comma_far_down_the_file():
    data = read("x;y\n" + "1;2\n" * 1500 + "1,5;3\n1.200;2,5\n", "y")
    assert (data.X[-2:, 0].tolist(), data.y[-1]) == ([1.5, 1200], 2.5)


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CLEAN)
    return file.getvalue()


ERRORS = {
    "is empty": "\n \n",
    "no rows of numbers": HEADER,
    "no column 'friction'": "a,b\n1,2\n",
    "has text, such as 'low'": "x,friction\n1,low\n2,high\n",
    "no input column": "friction\n1\n2\n",
    "Line 3 has 4 cells": CLEAN.replace("15000", "15,000"),
    "Line 1 has 2 names but the rows have 4": "x,friction\n1,5,2,5\n2,5,3,5\n",
    "Line 3 opens a quote": CLEAN.replace("15000", '"15000'),
    "cut short": gzip.compress(CLEAN.encode())[:-12],
    "workbook is cut short": workbook(data=SHEET)[:-40],
    "not an xlsx": zipped(),
    "old .xls": b"\xd0\xcf\x11\xe0" + bytes(50),
    "zero bytes": bytes(range(256)),
    "web page": "<!DOCTYPE html>\n<p>1,2</p>",
    "1,048,576 characters": "1" * 2**21,
    "5,000 columns": "1," * 5000 + "1\n",
}


@pytest.mark.parametrize("message", ERRORS)
def test_errors_name_their_cause(message):
    with pytest.raises(ValueError, match=message):
        read(ERRORS[message])


@pytest.mark.parametrize(
    "option",
    [{"separator": "ab"}, {"decimal": ";"}, {"header_line": -1}, {"encoding": "x"}, {"sheet": "a"}],
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        read(CLEAN, **option)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS", "MAX_BYTES"])
def test_limits_apply_to_the_unpacked_content(limit, monkeypatch):
    packed = gzip.compress((CLEAN + ROWS * 500).encode())
    monkeypatch.setattr(limits, limit, 1000)
    assert len(packed) < 1000
    with pytest.raises(ValueError, match="limit"):
        read(packed)


def test_public_tables_match_pandas(outside_data):
    paths = [*outside_data.glob("real/*.csv"), *outside_data.glob("strogatz/*1.txt")]
    assert paths
    for path in paths:
        data, frame = read_table(path), pd.read_csv(path)
        assert data.target_name in ("Y", "target", "label")
        np.testing.assert_allclose(data.y, frame.pop(data.target_name), rtol=1e-14)
        np.testing.assert_allclose(data.X, frame, rtol=1e-14)
