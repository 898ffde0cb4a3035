"""A seed's other columns are the same text, whatever the file's format."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawler_lib.frontier.seeds.files import SeedReport, read_urls

ROWS = [
    {"source": "Zürich, news", "url": "https://a.test/", "year": 2024},
    {"source": None, "url": "https://b.test/", "year": 7},
]


def as_workbook(path):
    book = openpyxl.Workbook()
    for row in (ROWS[0], *map(dict.values, ROWS)):
        book.active.append(list(row))
    book.save(path)


WRITERS = {
    "csv": lambda path: path.write_text('source,url,year\n"Zürich, news",https://a.test/,2024\n,https://b.test/,7\n'),
    "excel csv": lambda path: path.write_text(
        "source ;url;year;\r\nZürich, news;https://a.test/;2024;\r\n;https://b.test/;7;\r\n", "cp1252"
    ),
    "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, ROWS))),
    "parquet": lambda path: pq.write_table(pa.Table.from_pylist(ROWS), path),
    "workbook": as_workbook,
}


def metadata_in(path):
    return [seed.metadata for seed in read_urls(str(path), SeedReport())]


@pytest.mark.parametrize("kind", WRITERS)
def test_formats(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "seeds")
    assert metadata_in(path) == [{"source": "Zürich, news", "year": "2024"}, {"year": "7"}]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1,a.org\n2,b.org\n", {"column_1": "1"}),
        ("url,tag,tag\na.org,x,y\n", {"tag": "x", "column_3": "y"}),
        ("a.org\n", None),
    ],
)
def test_a_column_without_a_name_of_its_own_goes_by_its_place(tmp_path, written, expected):
    (path := tmp_path / "seeds.csv").write_text(written)
    assert metadata_in(path)[0] == expected
