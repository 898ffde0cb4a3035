"""`lakecrawl sql` on a crawl of format 1, which it reads as it is."""

import csv
import io
import json

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from crawler_lib import Crawl
from crawler_lib.reports.user_sql import NAMES
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.queries import data_files
from tests.released.crawls import files_of, unpack
from tests.support.crawls import cli


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    unpack(folder := tmp_path_factory.mktemp("sql"))
    return folder / "finished"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A crawl in which each table that its rounds have left empty has one row of nulls."""
    unpack(folder := tmp_path_factory.mktemp("filled"), 2)
    Crawl(root := folder / "finished").migrate()
    store = open_store(root)
    for name, table in TABLES.items():
        if not data_files(store, name):
            nulls = pa.table([pa.nulls(1, one.type) for one in table.schema], table.schema)
            write_deltalake(root / name, nulls, mode="append")
    return root


@pytest.mark.parametrize("name", sorted({*NAMES} - {"images"}))  # which needs a rule that downloads them
def test_every_table_and_view_can_be_written_whole(filled, name):
    status, output = cli("sql", filled, f"SELECT * FROM {name.upper()};", "--format", "jsonl")
    count = Crawl(filled).sql(f"select count(*) as n from {name}")["n"][0].as_py()
    assert count > 0 and (status, len([json.loads(line) for line in output.splitlines()])) == (0, count)


def test_the_corpus_of_an_older_crawl_has_the_new_columns(root):
    rows = Crawl(root).sql("select url, seed, metadata, media_type, scores from corpus order by url").to_pylist()
    assert len(rows) == 7 and {(row["media_type"], row["metadata"], row["scores"]) for row in rows} == {
        ("text/html", None, None)
    }
    assert any(row["seed"] and row["seed"] != row["url"] for row in rows)
    assert (
        Crawl(root).sql("select * from changed_links", since=3).num_rows
        < Crawl(root).sql("from changed_links select *").num_rows
    )


def test_formats_keep_text_as_text(root):
    query = "select '=1+1' as a, -2 as n, 'x' || chr(27) || chr(10) || 'y' as b, null as c, X'00ff' as d"
    assert cli("sql", root, query)[1].splitlines() == [
        "a      n  b    c  d",
        "----  --  ---  -  ----",
        "=1+1  -2  x y     AP8=",
    ]
    assert list(csv.reader(io.StringIO(cli("sql", root, query, "--format", "csv")[1])))[1] == [
        "'=1+1",
        "-2",
        "x \ny",
        "",
        "AP8=",
    ]
    assert json.loads(cli("sql", root, query, "--format", "jsonl")[1]) == {
        "a": "=1+1",
        "n": -2,
        "b": "x\x1b\ny",
        "c": None,
        "d": "AP8=",
    }


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("delete from texts", "only read"),
        ("/* select */ insert into texts select * from texts", "only read"),
        ("explain analyze copy texts to 'OUT'", "only read"),
        ("select 1; copy texts to 'OUT'", "query failed"),
        ("with t as (select * from texts) insert into texts select * from t", "query failed"),
        ("with t as (select 1) delete from texts", "only read"),
        ("/* /* */ select */ copy (select 1) to 'OUT'", "only read"),
        ("-- select\ncreate external table t stored as csv location 'OUT'", "only read"),
        ("select 1 /* /* */ */; copy (select 1) to 'OUT'", "query failed"),
        ("select * from corpse", "no table 'corpse'"),
        ("select txt from corpus", "txt"),
        ("select cast(url as int) from corpus", "query failed"),
    ],
)
def test_a_query_cannot_write_and_a_mistake_is_explained(root, tmp_path, query, words):
    before = files_of(root)
    status, output = cli("sql", root, query.replace("OUT", str(tmp_path / "out.csv")))
    assert (status, words in output) == (2, True), output
    assert files_of(root) == before and not list(tmp_path.iterdir())


def test_no_cell_becomes_a_formula_or_controls_a_terminal(root):
    query = "select 'x;=2+2' as a, ' @b' as b, 'bell' || chr(7) || chr(155) as c, 'a;b - c' as d"
    assert cli("sql", root, query, "--format", "csv")[1].splitlines()[1] == '"x;\'=2+2","\' @b","bell  ","a;b - c"'
    assert "\\u0007\\u009b" in cli("sql", root, query, "--format", "jsonl")[1]


def test_rounds_are_refused_for_a_view_that_cannot_take_them(root):
    status, output = cli("sql", root, "select url from corpus", "--since", 1)
    assert (status, "Only changed_content and changed_links" in output) == (2, True)
    assert cli("sql", root, "select url from corpus join changed_content using (url)", "--since", 1)[0] == 0
