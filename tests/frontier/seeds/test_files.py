import gzip
import io
import json
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib import CrawlError, normalize_url
from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.frontier.seeds.files import SeedReport, read_urls

BOTH = ["https://a.test/", "https://bücher.test/x".replace("bücher", "xn--bcher-kva")]
LINES = "https://a.test/\nbücher.test/x\n"
TABLE = 'name,url,note\n"Ann, B",https://a.test/,"two\nlines"\nBo,bücher.test/x,\n'
FORMS = {
    "lines.txt": LINES.encode(),
    "comments.txt": b"# seeds\n\n  https://a.test/   # home\n\t" + "bücher.test/x".encode(),
    "bom-crlf.txt": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr.txt": LINES.replace("\n", "\r").encode(),
    "utf16.txt": LINES.encode("utf-16"),
    "utf16-no-bom.txt": LINES.encode("utf-16-be"),
    "ansi.txt": LINES.encode("cp1252"),
    "heading.csv": f"URL\n{LINES}".encode(),
    "quoted.csv": '"https://a.test/"\n"bücher.test/x"\n'.encode(),
    "table.csv": TABLE.encode(),
    "semicolons.csv": "Our sites;\n;\nName;Website\nAnn;a.test\nBo;bücher.test/x\n".encode(),
    "excel.csv": "sep=;\nurl;n\nhttps://a.test/;1,5\nbücher.test/x;2,5\n".encode(),
    "tabs.tsv": "https://a.test/\tAnn\nbücher.test/x\tBo\n".encode("utf-16"),
    "pipes.txt": "n|link\n1|a.test\n2|bücher.test/x\n".encode(),
    "ranks.csv": "1,a.test\n2,bücher.test/x\n".encode(),
    "error-cell.csv": "sep=,\n#N/A,a.test\n#DIV/0!,bücher.test/x\n".encode(),
    "ranks.txt": "1 a.test\n2 bücher.test/x\n".encode(),
    "url-first.csv": "https://a.test/,1\nbücher.test/x,2\n".encode(),
    "two-columns.csv": "domain,url\nx.test,a.test\ny.test,bücher.test/x\n".encode(),
    "one-line.txt": "https://a.test/,https://bücher.test/x\n".encode(),
    "notes.txt": "https://a.test/ main site\nbücher.test/x - the shop\n".encode(),
    "list.json": '["https://a.test/", "bücher.test/x"]'.encode(),
    "pretty.json": json.dumps({"seeds": [{"name": "Ann", "url": url} for url in BOTH]}, indent=1).encode("utf-16"),
    "records.jsonl": "".join(json.dumps({"n": 1, "url": url}) + "\n" for url in BOTH).encode(),
    "packed.bin": gzip.compress(TABLE.encode()),
}


def read(tmp_path, name, content, column=None):
    (tmp_path / name).write_bytes(content)
    report = SeedReport()
    return [url for url, *_ in read_urls(str(tmp_path / name), report, column)], report


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_have_them(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == (BOTH, SeedReport())


def test_parquet_and_standard_input(tmp_path, monkeypatch):
    pq.write_table(pa.table({"rank": [1, 2, 3], "site": ["a.test", None, "bücher.test/x"]}), data := io.BytesIO())
    assert read(tmp_path, "seeds", data.getvalue())[0] == BOTH
    for content in (data.getvalue(), TABLE.encode()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
        assert [url for url, *_ in read_urls("-", SeedReport())] == BOTH


def test_commas_in_urls_make_no_table(tmp_path):
    urls = ["https://a.test/map/1,2", "https://a.test/map/3,4"]
    assert read(tmp_path, "seeds.txt", "\n".join(urls).encode())[0] == urls


def test_bad_lines_are_reported_by_number_and_the_rest_is_kept(tmp_path):
    urls, report = read(tmp_path, "s.txt", b"a.test\nnot a url\nftp://ann:secret@b.test/\n\n42\nc.test\n")
    assert urls == ["https://a.test/", "https://c.test/"]
    assert [problem.split(":")[0][-6:] for problem in report.problems] == ["line 2", "line 3", "line 5"]
    assert "secret" not in str(report)


def test_a_choice_of_columns_is_left_to_the_user(tmp_path):
    content = b"from,to\na.test,b.test\n"
    with pytest.raises(CrawlError, match=r"'from' and 'to'.*--column"):
        read(tmp_path, "s.csv", content)
    assert read(tmp_path, "s.csv", content, "TO")[0] == read(tmp_path, "s.csv", content, "2")[0] == ["https://b.test/"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(LINES.encode() * 999)[:-20], "damaged"),
        (b"PK\x03\x04rest", "save the sheet as CSV"),
        (b"a" * 200_000, "line 1, is over"),
    ],
    ids=["cut gzip", "workbook", "endless line"],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(CrawlError, match=message):
        read(tmp_path, "seeds", content)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("Example.test", "https://example.test/"),
        ("example.test:8080/a", "http://example.test:8080/a"),
        ("example.test:443", "https://example.test/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1/a", "http://127.0.0.1/a"),
        ("<https://example.test/>", "https://example.test/"),
        ("ann@example.test", None),
        ("3.14", None),
        ("word", None),
    ],
)
def test_seeds_as_people_write_them(text, url):
    assert (seed_forms(text) or [None])[0] == url


@given(st.text('a.test:/,;\t"\n\r #1é\0', max_size=60))
def test_any_text_gives_normal_urls_or_a_clear_error(tmp_path_factory, text):
    try:
        urls, _ = read(tmp_path_factory.getbasetemp(), "any.csv", text.encode())
    except CrawlError as error:
        assert "any.csv" in str(error)
    else:
        assert urls == [normalize_url(url) for url in urls]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Our sites"], [], ["Name", "Website"], ["Ann", "a.test"], ["Bo", "bücher.test/x"]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    assert read(tmp_path, "seeds.xlsx", data.getvalue()) == (BOTH, SeedReport())


def test_a_space_belongs_to_its_url_or_makes_a_bad_line(tmp_path):
    urls, report = read(tmp_path, "seeds", b"https://a.test/my page.html\nhttps://a.test/old notes\n")
    assert urls == ["https://a.test/my%20page.html"]
    assert "line 2" in report.problems[0] and "%20" in report.problems[0]
