"""A seed's other columns are the same text, whatever the file's format."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawler_lib.errors import InputError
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


@pytest.mark.parametrize(
    ("written", "metadata"),
    [
        ("homepage,license_url\n{},http://l.org/1\n{},http://l.org/2\n", {"license_url": "http://l.org/1"}),
        ("logoUrl,site\nhttp://l.org/1,{}\nhttp://l.org/2,{}\n", {"logoUrl": "http://l.org/1"}),
        ("id,url\n#1,{}\n#2,{}\n", {"id": "#1"}),
        ("#,url,licence\n1,{},CC0\n2,{},MIT\n", {"#": "1", "licence": "CC0"}),
        ("# A list, of sites\n# url,licence\n{},CC0\n#http://c.org/,old\n{},MIT\n", {"licence": "CC0"}),
        ("url,dc.source,licence\n{},x,CC0\n{},y,MIT\n", {"dc.source": "x", "licence": "CC0"}),
        ("dc.identifier,dc.rights\n{},CC0\n{},MIT\n", {"dc.rights": "CC0"}),
        ('url,note\n{},"Tides,\nand see http://c.org/"\n{},5" of ice', {"note": "Tides,\nand see http://c.org/"}),
        ("#1 {}\n#2 {}\n# 2023 http://old.org/\n#127.0.0.1 c.org\n", None),
        ('name,url\n"Ann\nLee",{}\nBo,{}\n', {"name": "Ann\nLee"}),
        ('url,note\n{},"mirrors:\nhttp://m.org/, fast, free"\n{},x\n', {"note": "mirrors:\nhttp://m.org/, fast, free"}),
        ("source_url,homepage\nhttp://s.org/1,{}\nhttp://s.org/2,{}\n", {"source_url": "http://s.org/1"}),
        ("#,Project,licence\n\n1,{},CC0\n2,{},MIT\n", {"#": "1", "licence": "CC0"}),
        ("project.url,project.name\n{},a\n{},b\n", {"project.name": "a"}),
        ("Project,user.name,licence/terms\n{},ann,CC0\n{},bo,MIT\n", {"user.name": "ann", "licence/terms": "CC0"}),
    ],
)
def test_tables_as_people_write_them(tmp_path, written, metadata):
    urls, report = ["https://a.org/", "https://b.org/"], SeedReport()
    (path := tmp_path / "seeds.csv").write_text(written.format(*urls))
    seeds = list(read_urls(str(path), report))
    assert ([seed.url for seed in seeds], seeds[0].metadata, report.problems) == (urls, metadata, [])


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("rows_after", [0, 1, 2_000, 9_000])
@pytest.mark.parametrize(("rows_before", "is_closed_later"), [(0, False), (300, False), (1, True)])
def test_a_quotation_mark_that_takes_in_other_rows_is_refused(
    tmp_path, separator, rows_before, rows_after, is_closed_later
):
    row = "https://a.org/{},{},CC0".format
    rows = ["url,note,licence", *(row(n, "") for n in range(rows_before)), row("x", '"Tides')]
    rows += [*(row(n, "ice") for n in range(rows_after)), *[row("y", '5"')] * is_closed_later]
    (path := tmp_path / "seeds.csv").write_text("\n".join(rows).replace(",", separator))
    with pytest.raises(InputError, match=f"line {rows_before + 2}, has a quotation mark that is not closed"):
        metadata_in(path)


def test_a_row_that_may_be_no_comment_is_not_dropped_in_silence(tmp_path):
    (path := tmp_path / "seeds.csv").write_text("tag,url\nnews,a.org\n#sport,b.org\nnews,c.org\n")
    assert len(list(read_urls(str(path), report := SeedReport()))) == 2 and "taken for a comment" in report.problems[0]


@pytest.mark.parametrize(
    "written",
    [
        '[{"homepage": "a.org", "license_url": "http://l.org/"}'
        + ', {"homepage": null, "license_url": "http://l.org/"}' * 2
        + "]",
        "project,license_url\ntbd,http://l.org/\ntbd,http://l.org/\na.org,http://l.org/\n",
        '{"license_url": "http://l.org/", "sites": [{"url": "a.org"}]}',
    ],
)
def test_licences_never_become_the_seeds(tmp_path, written):
    (path := tmp_path / "seeds").write_text(written)
    with pytest.raises(InputError, match="--column"):
        metadata_in(path)


def test_a_cell_that_would_move_under_another_heading_is_a_bad_line(tmp_path):
    (path := tmp_path / "seeds").write_text("url,note,licence\nhttp://a.org/,good,clean,MIT\nhttp://b.org/,x,CC0\n")
    report = SeedReport()
    assert [seed.metadata["licence"] for seed in read_urls(str(path), report)] == ["CC0"]
    assert "more cells than there are headings" in report.problems[0]
