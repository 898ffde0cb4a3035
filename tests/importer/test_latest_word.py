"""What imports make of several captures of a URL, and of their sites' files."""

from itertools import count

import pytest

from crawler_lib import Crawl
from tests.support.crawls import cli, verdicts
from tests.support.pages import page, text_about
from tests.support.server import Answer, redirect
from tests.support.slots import QUICK
from tests.support.warcs import gzipped, response, revisit

TEXT = {"Content-Type": "text/plain"}
NO_TRAINING = b"User-agent: *\nContent-Signal: ai-train=no"
RSL = b'<rsl><content url="/"><license><payment type="%b"/></license></content></rsl>'


def day(year):
    return f"{year}-01-01T00:00:00Z"


def capture(url, year=2020, about=None, **options):
    return response(url, page(about or url), date=day(year), **options)


def texts(crawl):
    return {row["url"]: row["text"] for row in crawl.sql("select url, text from corpus").to_pylist()}


@pytest.fixture
def save(tmp_path):
    numbers = count()

    def saved(*records, name=None):
        path = tmp_path / (name or f"{next(numbers)}.warc.gz")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzipped(*records))
        return path

    return saved


def test_the_latest_word_wins_within_an_import_and_across_them(save, tmp_path):
    crawl, url = Crawl(tmp_path / "crawl"), "http://a.test/{}".format
    crawl.import_warc(
        save(
            *(capture(url(name)) for name in ("gone", "later-gone", "moved", "back", "again", "lost", "stale")),
            capture(url("gone"), 2021, status=410),
            capture(url("back"), 2021, "B"),
            revisit(url("back"), page(url("back")), day(2022)),
            revisit(url("twin"), page("B"), day(2022)),
            revisit(url("unknown"), page("never seen"), day(2022)),
        )
    )
    kept = {url(name): text_about(url(name)) for name in ("later-gone", "moved", "back", "again", "lost", "stale")}
    assert texts(crawl) == kept | {url("twin"): text_about("B")}
    crawl.import_warc(
        save(
            capture(url("gone"), 2019),
            capture(url("later-gone"), 2023, status=451),
            capture(url("moved"), 2023, status=301, headers={"Location": "/elsewhere"}),
            capture(url("again"), 2021, "C"),
            capture(url("stale"), 2019, status=404),
            revisit(url("lost"), page("never seen"), day(2022)),
        )
    )
    done = crawl.import_warc(save(revisit(url("again"), page(url("again")), day(2022)), capture(url("moved"), 2022)))
    assert (done.pages, done.skipped) == (1, {"known": 1})
    assert texts(crawl) == {url(name): kept[url(name)] for name in ("back", "again", "stale")} | {
        url("twin"): text_about("B")
    }
    removed = crawl.sql("select url from changed_content where change = 'removed' order by 1", since=1)
    assert removed["url"].to_pylist() == [url("later-gone"), url("lost"), url("moved")]
    assert verdicts(tmp_path / "crawl")[url("lost")] == ("queued", "outdated")


def test_the_archives_site_files_hold_whenever_they_come(save, tmp_path):
    crawl, url = Crawl(tmp_path / "crawl"), "https://{}.test/page".format
    names = "unknown open closed signal tdm unread moved paid free late-closed late-signal late-open relented".split()
    robots = "https://{}.test/robots.txt".format
    files = [
        response(robots("open"), b"", status=404),
        response(robots("closed"), b"User-agent: *\nDisallow: /page", TEXT),
        response(robots("signal").replace("https", "http"), NO_TRAINING, TEXT),
        response("https://tdm.test/.well-known/tdmrep.json", b'[{"location": "/", "tdm-reservation": 1}]'),
        response(robots("unread"), b"", status=503),
        response(robots("moved"), b"", {"Location": robots("signal").replace("https", "http")}, 301),
        response(robots("relented"), NO_TRAINING, TEXT, date=day(2019)),
        response(robots("relented"), b"", TEXT, date=day(2020)),
        *(response(robots(name), f"License: https://cdn.test/{name}.xml".encode(), TEXT) for name in ("paid", "free")),
        response("https://cdn.test/paid.xml", RSL % b"purchase", {"Content-Type": "application/xml"}),
        response("https://cdn.test/free.xml", RSL % b"free", {"Content-Type": "application/xml"}),
    ]
    save(*files, name="segments/1/robotstxt/CC-MAIN-1.warc.gz")
    status, output = cli(
        "import", tmp_path / "crawl", save(*map(capture, map(url, names)), name="segments/1/warc/CC-MAIN-1.warc.gz")
    )
    assert (status, "is known for 4 pages" in output, "1  the site's robots.txt forbids it" in output) == (
        0,
        True,
        True,
    ), output
    assert set(texts(crawl)) == set(map(url, ["unknown", "open", "free", "relented", *names[-4:-1]]))

    late = {"late-closed": b"User-agent: *\nDisallow: /", "late-signal": NO_TRAINING, "late-open": b""}
    crawl.import_warc(save(*(response(robots(name), body, TEXT) for name, body in late.items())))
    crawl.reparse(include="open.test/*")
    assert set(texts(crawl)) == set(map(url, ["unknown", "open", "free", "relented", "late-open"]))
    crawl.export(tmp_path / "out")
    assert "For 1 of the rows neither file is known" in (tmp_path / "out" / "README.md").read_text()
    crawl.forget("signal.test")
    assert crawl.sql("select url from site_files where concat(url, redirect_to) like '%/signal.test%'").num_rows == 0


def test_what_the_crawl_has_seen_holds_against_an_older_archive(web, save, tmp_path):
    site, crawl = web.site("a"), Crawl(tmp_path / "crawl")
    site.robots("User-agent: *\nDisallow: /closed\nContent-Signal: /shy ai-train=no")
    site.routes |= {"/410": Answer(status=410), "/451": Answer(status=451), "/301": redirect(301, "/410")}
    crawl.run(list(map(site.url, ("/410", "/451", "/301"))), **QUICK)
    crawl.seed(site.url("/waiting"))
    crawl.forget("b.test")  # a round that takes the seed in, and makes no request
    crawl.import_warc(save(capture(site.url("/waiting"), 2024, status=410)))
    crawl.import_warc(
        save(
            *(capture(site.url(path), 2019) for path in ("/410", "/451", "/301", "/closed", "/shy", "/waiting", "/new"))
        )
    )
    assert (
        list(texts(crawl)) == [site.url("/new")] and verdicts(tmp_path / "crawl")[site.url("/waiting")][0] == "queued"
    )


def test_a_redirect_gives_the_page_that_it_led_to_at_the_time(save, tmp_path):
    crawl, url = Crawl(tmp_path / "crawl"), "http://a.test/{}".format
    for year in (2020, 2021):
        moved = capture(url("latest"), year, status=301, headers={"Location": f"/{year}"})
        crawl.import_warc(save(moved, capture(url(year), year)))
    assert [crawl.page(url("latest"), round=number) for number in (1, 2)] == [page(url(2020)), page(url(2021))]
