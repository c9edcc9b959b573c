"""The same made-up sheet, as xlsx and as ods in the way that LibreOffice writes it."""

import zipfile
from datetime import time, timedelta

import openpyxl
import pytest

from nnctl.tables.reader import read_table
from nnctl.tables.table import Hints

STYLES = """<office:document-styles>
<number:time-style style:name="N1" number:truncate-on-overflow="false"/>
<number:time-style style:name="N2"/>
<style:style style:name="elapsed" style:family="table-cell" style:data-style-name="N1"/>
</office:document-styles>"""
OWN_STYLES = """
<style:style style:name="bold" style:family="table-cell" style:parent-style-name="elapsed"/>
<style:style style:name="clock" style:family="table-cell" style:parent-style-name="elapsed"
 style:data-style-name="N2"/>"""
COVERED = "<table:covered-table-cell/>"


def cell(value, **attributes):
    more = "".join(f' table:{name.replace("_", "-")}="{each}"' for name, each in attributes.items())
    if isinstance(value, int):
        more += f' office:value-type="float" office:value="{value}"'
    elif value and value.lstrip("-").startswith("P"):
        more += f' office:value-type="time" office:time-value="{value}"'
    elif value:
        more += f' office:value-type="string" office:string-value="{value}"'
    return f"<table:table-cell{more}/>"


def row(*cells, repeated=1):
    inner = "".join(each if str(each).startswith("<") else cell(each) for each in cells)
    return f'<table:table-row table:number-rows-repeated="{repeated}">{inner}</table:table-row>'


def ods(*parts):
    other = row(cell("x", number_rows_spanned=9, number_columns_spanned=9))
    tables = "".join(
        f'<table:table table:name="{name}">{content}</table:table>'
        for name, content in (("other", other), ("data", "".join(parts)), ("last", other))
    )
    with zipfile.ZipFile("t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("styles.xml", STYLES)
        content = f"<office:document-content>{OWN_STYLES}{tables}</office:document-content>"
        file.writestr("content.xml", content)
    return contents("t.ods")


def xlsx(rows, merged=()):
    book = openpyxl.Workbook()
    for each in rows:
        book.active.append(each)
    for area in merged:
        book.active.merge_cells(area)
    book.save("t.xlsx")
    return contents("t.xlsx")


def contents(path):
    table = read_table(path, Hints())
    return {each.name: (each.cells_as_written(), each.problem) for each in table.columns}


def test_merged_cells():
    wide = {"number_columns_spanned": 2}
    found = ods(
        row(None, repeated=2),
        row(cell(None, number_columns_repeated=2), cell("Left", **wide), COVERED),
        row(None, "farm", "w", "h"),
        row(None, cell("north", number_rows_spanned=3), 1, 2),
        row(None, COVERED, 3, 4, repeated=2),
        row(None, "south", cell(5, **wide), COVERED),
    )
    rows = [[], [], [None, None, "Left"], [None, "farm", "w", "h"], [None, "north", 1, 2]]
    rows += [[None, None, 3, 4]] * 2 + [[None, "south", 5]]
    assert found == xlsx(rows, ["C3:D3", "B5:B7", "C8:D8"])
    assert found["farm"][0] == ["north", "north", "north", "south"]


def test_durations_under_a_day_are_told_from_times_of_day():
    found = ods(
        '<table:table-column table:number-columns-repeated="2"/>',
        '<table:table-column table:default-cell-style-name="bold"'
        ' table:number-columns-repeated="2"/>',
        row("n", "own", "inherited", "start"),
        row(
            1,
            cell("PT10H30M00S", style_name="elapsed"),
            "PT12H00M05S",
            cell("PT9H5M", style_name="clock"),
            repeated=2,
        ),
    )
    cells = [1, timedelta(hours=10.5), timedelta(hours=12, seconds=5), time(9, 5)]
    assert found == xlsx([["n", "own", "inherited", "start"], cells, cells])


@pytest.mark.parametrize(("written", "hours"), [("P1DT2H", 26), ("-PT01H00M00S", -1)])
def test_what_no_clock_shows_makes_its_column_durations(written, hours):
    found = ods(row("n", "t"), row(1, written), row(2, "PT10H00M00S"))
    assert found == xlsx([["n", "t"], [1, timedelta(hours=hours)], [2, timedelta(hours=10)]])


def test_a_formula_with_no_result():
    found = ods(
        row("a", "b"), row(1, cell(None, formula="of:=1")), row(2, cell(3, formula="of:=3"))
    )
    assert found["b"][1] == xlsx([["a", "b"], [1, "=1"], [2, 3]])["b"][1]
    assert "line 2" in found["b"][1]
