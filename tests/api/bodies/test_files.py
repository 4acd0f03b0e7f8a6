import datetime as dt
import io
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from galton.api.bodies.files import read_file
from galton.api.fields import FileOptions
from galton.api.serving.memory import Claim, Memory
from galton.engine.errors import Refusal
from galton.engine.job import Job

CLEAN = {"größe": [1.5, -2.25, 1234.5], "y": [3, 4, 5]}
SHEET = [["größe", "y"], [1.5, 3], [-2.25, "4"], [1234.5, 5]]


def read(content, mentioned="", **options):
    content = content.encode() if isinstance(content, str) else content
    job = Job(reserve=Claim(Memory(2**26)).grow)
    table = job.perform(read_file, memoryview(content), FileOptions(**options), mentioned)
    return {name: shown(table.column(name)) for name in table.columns}


def shown(column):
    show = float if column.kind == "number" else column.label
    return [None if np.isnan(value) else show(value) for value in column.values.tolist()]


def refusal(content, **options):
    with pytest.raises(Refusal) as caught:
        read(content, **options)
    return caught.value.detail


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def packed(table, kind, compression=None):
    file = io.BytesIO()
    if kind == "parquet":
        pyarrow.parquet.write_table(table, file)
    else:
        new = {"stream": pa.ipc.new_stream, "file": pa.ipc.new_file}[kind]
        with new(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
            writer.write_table(table)
    return file.getvalue()


SAVED = {
    "plain": "größe,y\n1.5,3\n-2.25,4\n1234.5,5",
    "german": "größe;y\r\n1,5;3\r\n-2,25;4\r\n1.234,5;5\r\n".encode("cp1252"),
    "french": "größe;y\n1,5;3\n\u22122,25;4\n1\u202f234,5;5\n",
    "swiss": "größe;y\n1.5;3\n-2.25;4\n1'234.5;5\n",
    "utf-16": "größe\ty\r\n1.5\t3\r\n-2.25\t4\r\n1,234.5\t5\r\n".encode("utf-16"),
    "marked utf-8": "größe,y\r1.5,3\r-2.25,4\r1234.5,5\r".encode("utf-8-sig"),
    "decomposed": unicodedata.normalize("NFD", "größe,y\n1.5,3\n-2.25,4\n1234.5,5"),
    "quoted decimal commas": 'größe,y\n"1,5",3\n"-2,25",4\n"1234,5",5',
    "accounts": 'größe,y\n$1.50,3\n($2.25),4\n"$1,234.50",5',
    "padded": '"größe" , y\n 1.5, 3\n  \n-2.25, "4"\n,\n1234.5 , 5,\n\n',
    "title": "Calibration, run 4\n\ngröße,y\n1.5,3\n-2.25,4\n1234.5,5",
    "title that touches": "Calibration, run 4\ngröße,y\n1.5,3\n-2.25,4\n1234.5,5",
    "settings": "Run,4\nGain,2.5\n\ngröße,y\n1.5,3\n-2.25,4\n1234.5,5",
    "separator line": "sep=;\ngröße;y\n1,5;3\n-2,25;4\n1234,5;5",
    "units": "größe,y\nmm,(1/s)\n1.5,3\n-2.25,4\n1234.5,5",
    "write.csv": '"","größe","y"\n"1",1.5,3\n"2",-2.25,4\n"3",1234.5,5',
    "write.table": '"größe"\t"y"\n"1"\t1.5\t3\n"2"\t-2.25\t4\n"3"\t1234.5\t5',
    "write.table of some rows": '"größe"\t"y"\n"2"\t1.5\t3\n"5"\t-2.25\t4\n"9"\t1234.5\t5',
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Title"], [], *([None, *row] for row in SHEET)]),
    **{kind: packed(pa.table(CLEAN), kind, "zstd") for kind in ("stream", "file", "parquet")},
}  # fmt: skip


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_reads_as_the_clean_one(name):
    assert read(SAVED[name]) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("4.5\n6\n", {"x": [4.5, 6]}),
        ("Weights\n\nmass\n4.5\nNA\n6\n", {"mass": [4.5, None, 6]}),
        ("m\n4.5\n6\n", {"m": [4.5, 6]}),
        ("m,s\n4.5,1\n6,2\n", {"m": [4.5, 6], "s": [1, 2]}),
        ("mass\n4,5\n6\n7,25\n", {"mass": [4.5, 6, 7.25]}),
        ("4,5\n6\n7,25\n", {"x": [4.5, 6, 7.25]}),
        ("a,b\n1.200,1\n3.450,2\n", {"a": [1.2, 3.45], "b": [1, 2]}),
        ("a;b\n1.200;0,5\n3.450;2\n", {"a": [1200, 3450], "b": [0.5, 2]}),
        ('a,b\n"1,200",0.5\n"3,450",2\n', {"a": [1200, 3450], "b": [0.5, 2]}),
        ("a,b\nNone,x\nSome,NA\n", {"a": ["None", "Some"], "b": ["x", None]}),
        ("a,b\nTRUE,1\nFalse,2\n", {"a": ["true", "false"], "b": [1, 2]}),
        ('a,note\n1,"two\nlines; here"\n2\n', {"a": [1, 2], "note": ["two\nlines; here", None]}),
        ("d,y\n03/04/2026,1\n25/04/2026 6:30 pm,2\n", {"d": ["2026-04-03", "2026-04-25T18:30"], "y": [1, 2]}),
        ("d,y\n2026-04-03T01:00+02:00,1\n3-Apr-26,2\n", {"d": ["2026-04-02T23:00", "2026-04-03"], "y": [1, 2]}),
        ("°C;€\n1;2\n".encode("cp1252"), {"°C": [1], "€": [2]}),
        ("°C;€\n1;2\n", {"°C": [1], "€": [2]}),
    ],
)
def test_typed_file(content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('a,b\n"1,200",1\n"3,450",2\n', "'1,200' has decimals or thousands"),
        ("a;b\n1.200;1\n3.450;2\n", "'1.200' has decimals or thousands"),
        ("a;b\n1,5;1\n2.5;2\n", "mixes"),
        ("d,y\n03/04/2026,1\n05/04/2026,2\n", "day or the month"),
        ("d,y\n2026-02-28,1\n2026-02-30,2\n", "row 2 has '2026-02-30'"),
        ("g,v\na,<0.5\nb,1\nc,2\n", "row 1 has '<0.5'"),
        ("v\n<0.5\n1\n2\n", "row 1 has '<0.5'"),
        ("<0.5\n1\n2\n", "row 1 has '<0.5'"),
        ("a,b\n5%,1\n7%,2\n", "'5%'"),
        ("a,b\n1,2\n3\n5,6\n", "Line 3"),
        ("a,b\n1,2\n1,200,4\n5,6\n", "Line 3"),
        ("a,b\n1,5,2\n2,5,4\n", "cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quotation"),
        ("g,v\na,1\nb,2\nTotal,3\n", "'Total'"),
        ("a,a\n1,2\n", "Two columns"),
        ("1.5,2\n3,4\n", "no header"),
        ("a,b\n", "no rows"),
        (b"\xd0\xcf\x11\xe0", "Excel"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"PAR1", "damaged"),
        (b"ARROW1", "damaged"),
        (workbook(A=[["x"], [1], [2]], B=[["x"], [3], [4]]), "`sheet`"),
        (workbook(A=[["x"], [1], ["#DIV/0!"], [2]]), "row 2 has '#DIV/0!'"),
    ],
    ids=lambda one: repr(one[:20]),
)
def test_doubtful_file_is_refused_by_name(content, words):
    assert words in refusal(content)


def test_options_settle_what_is_ambiguous():
    content = "d;a\n03/04/2026;1,200\n"
    assert read(content, decimal=",", date_order="day_first") == {"d": ["2026-04-03"], "a": [1.2]}
    assert read(content, decimal=".", date_order="month_first") == {"d": ["2026-03-04"], "a": [1200]}
    assert read(workbook(A=[["x"], [1], [2]], B=[["x"], [3], [4]]), sheet="B") == {"x": [3, 4]}


def test_cells_of_a_sheet_keep_their_digits_and_dates():
    rows = [["x", "d", "t"], [1.234567890123e-12, dt.date(2026, 1, 2), "1,5"], [1.234, dt.datetime(2026, 1, 2, 6), "2"]]
    assert read(workbook(A=rows)) == {
        "x": [1.234567890123e-12, 1.234],
        "d": ["2026-01-02", "2026-01-02T06:00"],
        "t": [1.5, 2],
    }


@pytest.mark.parametrize("kind", ["stream", "file", "parquet"])
def test_typed_columns(kind):
    columns = {
        "i": [1, None],
        "b": [True, None],
        "d": [dt.date(2026, 1, 2), None],
        "s": pa.array(["z", "a"]).dictionary_encode(),
    }
    table = pa.concat_tables([pa.table(columns)] * 2)
    expected = {"i": [1, None], "b": ["true", None], "d": ["2026-01-02", None], "s": ["z", "a"]}
    assert read(packed(table, kind)) == {name: 2 * values for name, values in expected.items()}


@pytest.mark.parametrize("kind", ["stream", "file", "parquet"])
def test_a_file_that_would_inflate_is_refused_first(kind):
    assert "unpacked" in refusal(packed(pa.table({"x": np.zeros(10_000_000)}), kind, "zstd"))


def test_a_workbook_that_would_inflate_is_refused_first():
    assert "16,384 columns" in refusal(workbook(A=[["x"], [1], *[[]] * 1000, {"XFD": 1}]))
    file = io.BytesIO(workbook(A=[["x"], [1]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(2**26))
    assert "unpacked" in refusal(file.getvalue())


@pytest.mark.parametrize("name", ["stream", "file", "parquet", "xlsx", "padded"])
def test_damage_ends_in_a_table_or_a_refusal(name):
    rng, outcomes = np.random.default_rng(1), set()
    original = SAVED[name].encode() if name == "padded" else SAVED[name]
    for _ in range(200):
        damaged = bytearray(original)
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        try:
            outcomes.add(type(read(bytes(damaged))))
        except Refusal:
            outcomes.add(Refusal)
    assert outcomes == {dict, Refusal}


@pytest.mark.parametrize(
    ("separator", "first", "last", "value"),
    [
        (";", "1,5", "1.200", 1200),
        (";", "1,5", '" 7,5 "', 7.5),
        (";", "1,5", "1,5e2", 150),
        (",", "1.5", '"1,200"', 1200),
        (",", "1.5", "(2)", -2),
        (";", "1,5", "1.2", "row 101 has '1.2'"),
        (",", "1.5", "0x10", "row 101 has '0x10'"),
        (",", "1.5", "inf", "infinite value in row 101"),
    ],
)
def test_an_odd_cell_far_below_plain_ones(separator, first, last, value):
    content = "".join(f"g{separator}{cell}\n" for cell in ["x", *[first] * 100, last])
    if isinstance(value, str):
        with pytest.raises(Refusal, match=value):
            read(content)
    else:
        assert read(content)["x"] == [1.5] * 100 + [value]


def test_a_level_is_one_however_its_quotes_and_padding_were_typed():
    rows = ["O'Neil", "O\u2019Neil", "O'Neil\0", "\u200bO'Neil", "D\u2019Arcy", "aa", "Aa"]
    found = read("g,y\n" + "".join(f"{row},1\n" for row in rows))["g"]
    assert found == [*["O'Neil"] * 4, "D\u2019Arcy", "aa", "Aa"]
