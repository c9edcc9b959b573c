"""Encodings, long lines, quotes, and what a read leaves behind. The rows are made up."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import chardet
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from nnctl.errors import UserError
from nnctl.store.model_file import load_model
from nnctl.tables.formats import database
from nnctl.tables.formats.delimited import read_delimited
from nnctl.tables.reader import read_table
from nnctl.tables.table import Hints

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def shared_database():
    """These tests change DuckDB's settings, so each table has a database of its own."""


def read(content, **hints):
    Path("t").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table("t", Hints(**hints))


def cells(column):
    return [column.text_at(row) for row in range(len(column.stored))]


@pytest.mark.parametrize(
    ("charset", "words"),
    [
        ("gbk", ["北京市", "上海市", "广东省深圳市", "中国人民银行"]),
        ("gbk", ["长度", "类别"]),
        ("cp1252", ["Zürich", "São Paulo", "Besançon", "Málaga"]),
        ("cp932", ["東京都", "おはようございます", "ソフトウェア", "表示"]),
        ("utf-8", ["é"]),
        ("utf-16", ["é"]),
    ],
)
def test_accents_that_come_late_decide_the_charset(charset, words, monkeypatch):
    calls = []
    detect = chardet.detect
    monkeypatch.setattr(chardet, "detect", lambda *a, **k: calls.append(a) or detect(*a, **k))
    text = "x,city\n" + f"1,{'a' * 500}\n" * 9000 + "".join(f"2,{word}\n" for word in words)
    assert cells(read(text.encode(charset)).columns[1])[-len(words) :] == words
    assert len(calls) == 1


def test_chardet_is_not_asked_about_ascii_or_a_named_charset(monkeypatch):
    monkeypatch.setattr(chardet, "detect", pytest.fail)
    assert read("a,b\n1,2\n").names == ["a", "b"]
    assert read("Имя,b\n1,2\n".encode("cp1251"), charset="cp1251").names == ["Имя", "b"]


def test_a_json_array_may_be_one_long_line():
    rows = [{"x": row, "name": "é" + "a" * 30} for row in range(120_000)]
    assert read(json.dumps(rows, ensure_ascii=False)).columns[0].stored.sum() == sum(range(120_000))


@pytest.mark.parametrize("rows_before", [0, 200_000])
def test_a_line_just_past_the_limit_names_it(rows_before):
    with pytest.raises(UserError, match="4,000,000"):
        read("a,b\n" + "1,2\n" * rows_before + "1," + "x" * 4_000_098 + "\n3,4\n")


def test_a_quote_that_stays_open_for_millions_of_characters():
    with pytest.raises(UserError, match="quote"):
        read('a,b\n1,"' + "x\n" * 400_000 + "x" * 3_900_000 + "\n3,4\n")


def test_spaces_around_quotes_are_no_part_of_a_cell():
    table = read('x,  name,  y\n1,   "red, dark"  , 4\n2,  "a,  ""b""",  5\n10, "red" , 6\n')
    assert cells(table.columns[1]) == ["red, dark", 'a,  "b"', "red"]


@pytest.mark.parametrize("note", ["a, b", "a\n7,b\n" * 9], ids=["commas", "lines"])
def test_threads_split_quoted_cells_as_python_does(note, monkeypatch):
    monkeypatch.setattr(database, "usable_cores", lambda: 3)
    rows = [(row, f"{'w' * 400}{note if row > 30_000 else ''}") for row in range(50_000)]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([("x", "note"), *rows])
    x, notes = read(text.getvalue()).columns
    assert list(zip(x.stored, cells(notes), strict=True)) == [(n, s.strip()) for n, s in rows]


def test_a_quote_left_open_far_down_is_named_by_its_line():
    with pytest.raises(UserError, match="line 400002"):
        read("a,b\n" + "1,2\n" * 400_000 + '3,"4\n')


def test_gaps_among_numbers_need_no_second_query(monkeypatch):
    queries = []
    fetch = database.Database._fetch
    monkeypatch.setattr(
        database.Database, "_fetch", lambda self, each: queries.append(each) or fetch(self, each)
    )
    table = read_delimited("a,b\n1,2\n,4\n5,6\n", iter(()), "t", Hints())
    assert (cells(table.columns[0]), len(list(filter(None, queries)))) == (["1", "", "5"], 1)


def test_arff_has_comments_after_cells_and_either_quote_mark():
    rows = ["1,a % it's, first", "% alone", "2, 'b, 5%'", '3,"it\'s" %', r"4,'it\'s \"so\"'"]
    table = read("@relation r\n@attribute x real\n@attribute c string\n@data\n" + "\n".join(rows))
    assert cells(table.columns[1]) == ["a", "b, 5%", "it's", 'it\'s "so"']
    assert table.lines.tolist() == [5, 7, 8, 9]


def test_a_killed_read_leaves_no_copy(tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    Path("t.csv").write_text("a,b\n1,2\n3,4\n")
    script = (
        "import os; from nnctl.tables.reader import Hints, read_table\n"
        "table = read_table('t.csv', Hints()); os._exit(9)"
    )
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(folder)})
    assert (done.returncode, list(folder.iterdir())) == (9, [])


def test_a_system_with_no_paths_for_descriptors(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "exists", lambda _: False)
        table = read("a,b\n1,2\n3,4\n")
    assert table.columns[1].written.names == ["2", "4"]


@pytest.mark.parametrize(("size", "threads"), [(10, 1), (17_000_000, 3)])
def test_duckdb_keeps_to_the_cores_that_training_may_use(size, threads, monkeypatch):
    monkeypatch.setattr(database, "usable_cores", lambda: 3)
    copy = database.Database()
    copy.write([bytes(size)])
    assert copy.connection.sql("SELECT current_setting('threads')").fetchall() == [(threads,)]


def assert_every_renaming_is_damage(path):
    with safe_open(path, "numpy") as file:
        names, metadata = file.keys(), file.metadata()
        arrays = {name: file.get_tensor(name) for name in names}
    for name in arrays:
        for damaged in (name[:-1] + chr(ord(name[-1]) ^ 1), name + "x"):
            renamed = {damaged if key == name else key: each for key, each in arrays.items()}
            save_file(renamed, "damaged.safetensors", metadata)
            with pytest.raises(UserError, match="damaged"):
                load_model(Path("damaged.safetensors"))


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("*.safetensors")), ids=lambda p: p.name)
def test_a_damaged_array_name_in_an_older_model(path):
    assert_every_renaming_is_damage(path)


def test_a_damaged_array_name(nnctl):
    nnctl("train", Path(__file__).parent.parent / "configs" / "xor.yaml", "--out", "m.safetensors")
    assert_every_renaming_is_damage("m.safetensors")


@pytest.mark.parametrize("charset", ["utf-8", "gb18030"])
def test_describe_shows_the_charset_and_the_header_s_line(nnctl, charset):
    Path("t.csv").write_text("中国人民银行的表格\n\n长度,类别\n1,北京市\n2,上海市\n", charset)
    layout = nnctl.json("describe", "t.csv")["layout"]
    assert (layout["charset"], layout["header"]) == (charset, 3)


def test_a_guessed_charset_is_not_carried_to_a_later_file(nnctl):
    cities = ["Zürich", "São Paulo", "Besançon", "Málaga"]
    rows = "".join(f"{row},{cities[row % 4]},{row % 7}\n" for row in range(20))
    Path("t.csv").write_text("x,city,y\n" + rows, "cp1252")
    Path("c.yaml").write_text(
        "data: {path: t.csv, target: y, ignore: [city]}\n"
        "model: {layers: [{activation: linear}]}\ntraining: {epochs: 1}\n"
    )
    model = nnctl.json("train", "c.yaml")["model"]
    Path("later.csv").write_text("x,city\n1,广东省深圳市\n2,中国人民银行\n", "gbk")
    assert "广东省深圳市" in nnctl.ok("predict", model, "later.csv", "--keep", "city").out


@pytest.mark.parametrize(
    ("charset", "labels"),
    [
        ("gbk", ["男", "女"]),
        ("gbk", ["合格", "不合格"]),
        ("gbk", [f"{number}号" for number in range(30)]),
        ("gbk", [f"{letter}类" for letter in "ABCDEFGHIJ"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp949", ["남", "여"]),
        ("cp1252", ["Müller", "Zürich", "Köln"]),
        ("cp1252", ["CONCEIÇÃO", "RIO"]),
    ],
)
def test_a_few_characters_that_come_again_and_again(charset, labels):
    text = "x,y\n" + "".join(f"1,{label}\n" for label in labels * 20)
    assert cells(read(text.encode(charset)).columns[1]) == labels * 20


@pytest.mark.parametrize("word", ["女", "状态", "学校", "元", "未知"])
def test_gbk_that_is_also_utf8_is_said_to_be_in_doubt(word):
    (note,) = read(f"x,{word}\n1,2\n".encode("gbk")).notes
    assert "data.charset" in note


@pytest.mark.parametrize("word", ["女", "é", "°C", "α", "zł", "Łódź", "возраст"])
def test_ordinary_utf8_is_in_no_doubt(word):
    assert not read(f"x,{word}\n1,2\n").notes
