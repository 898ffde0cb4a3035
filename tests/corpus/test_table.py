"""The table `corpus`, the deltas of its exports, and what an erasure takes along."""

import gzip
import json
import re
import shutil
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from deltalake import DeltaTable

from crawler_lib import Crawl
from crawler_lib.corpus.job import CURATION
from crawler_lib.storage import lease
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import merges
from tests.released.readings import exported_rows
from tests.support.copies import Copy
from tests.support.crawls import PROJECT, cli, table, verdicts
from tests.support.pages import frame, page, prose
from tests.support.server import Answer, Web, redirect
from tests.support.slots import QUICK
from tests.support.stored import decoded_files

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
BANNER = "This manual is no longer kept up, so please write to ann@example.org for the newest one of all."


def article(*paragraphs, more="", **options):
    return Answer(frame("".join(f"<p>{one}</p>" for one in paragraphs) + more, **options))


def feed(site, *paths):
    items = (f"<item><link>{site.url(path)}</link><description>{prose(path)[0]}</description></item>" for path in paths)
    return Answer(
        f"<rss><channel>{''.join(items)}</channel></rss>".encode(), headers={"Content-Type": "application/rss+xml"}
    )


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    with Web() as web:
        site, other, manual = web.site("site"), web.site("other"), web.site("manual")
        site.routes |= {
            "/story": article(*prose("/story"), more="<img src=/own.png><img src=/logo.png>"),
            "/story/print": article(*prose("/story"), "Printed."),
            "/plain": article(*prose("/plain"), more="<img src=/logo.png>"),
            "/via": redirect(302, "/closed/1"),
        }
        for path in ("/closed/1", "/closed/2", "/title", "/gone"):
            site.page(path)
        site.page("/shy", headers={"X-Robots-Tag": "noai"})
        site.routes["/"] = Answer(
            page("home", *site.routes, head='<link rel=alternate type="application/rss+xml" href=/feed>')
        )
        site.routes |= {name: Answer(PNG, headers={"Content-Type": "image/png"}) for name in ("/own.png", "/logo.png")}
        site.routes["/feed"] = feed(site, "/story", "/plain")
        other.routes["/"] = article(*prose("/story"))
        for number in range(6):
            manual.routes[f"/{number}" if number else "/"] = Answer(
                frame(f"<p>{BANNER}</p><p>{prose(f'manual {number}')[0]}</p>", *(f"/{one}" for one in range(1, 6)))
            )
        folder = tmp_path_factory.mktemp("table")
        (folder / "seeds.csv").write_text(f"url,licence\n{site.url()},open\n{other.url()},open\n{manual.url()},open\n")
        rules = [{"url": "site.localhost/*", "fields": {"picture": {"css": "img", "image": True, "download": True}}}]
        Crawl(folder / "crawl").run(seeds=folder / "seeds.csv", rules=rules, **QUICK)
        Crawl(folder / "crawl").curate()
        yield SimpleNamespace(**locals())


@pytest.fixture
def root(crawled, tmp_path):
    return shutil.copytree(crawled.folder / "crawl", tmp_path / "crawl")


def assert_table_is_the_view(root):
    stored = DeltaTable(root / "corpus").to_pyarrow_table().sort_by("url")
    assert stored.num_rows and stored.to_pylist() == Crawl(root).sql("select * from corpus order by url").to_pylist()


def test_the_table_has_comments_says_its_round_and_is_registered_by_one_statement(root):
    assert_table_is_the_view(root)
    delta = DeltaTable(root / "corpus")
    assert delta.protocol().min_reader_version == 1
    assert delta.metadata().configuration["lakecrawl.round"] == str(Crawl(root).status().rounds)
    spark = Crawl(root).table("rounds").sparkSession
    statement = re.search(r"```sql\n(CREATE TABLE.*?)\n```", (PROJECT / "docs/corpus.md").read_text(), re.S)[1]
    spark.conf.set("spark.databricks.delta.catalog.update.enabled", "false")
    spark.sql(re.sub("'.*'", f"'{root}/corpus'", statement))
    try:
        assert all(row.comment for row in spark.sql("describe table corpus").collect())
        assert spark.sql("select max(copies) from corpus").collect()[0][0] == 3
    finally:
        spark.sql("drop table corpus")


def test_a_copy_follows_every_cause(crawled, root, tmp_path, monkeypatch):
    site, crawl = crawled.site, Crawl(root)
    copy = Copy(
        root, tmp_path / "out", where="metadata['licence'] = 'open'", drop_repeated=True, prefer="other.localhost"
    )
    assert crawled.other.url() in copy.rows and BANNER not in copy.rows[crawled.manual.url()]["text"]
    monkeypatch.setitem(
        site.routes, "/title", Answer(site.routes["/title"].body.replace(b"<title>", b"<title>Retracted: "))
    )
    monkeypatch.setitem(site.routes, "/gone", Answer(status=410))
    monkeypatch.setitem(site.routes, "/shy", Answer(page("another"), headers={"X-Robots-Tag": "noai"}))
    for number in (1, 2):
        monkeypatch.setitem(crawled.manual.routes, f"/{number}", Answer(status=410))
    (tmp_path / "seeds.csv").write_text(f"url,licence\n{crawled.other.url()},closed\n")
    crawl.refresh()
    crawl.run(seeds=tmp_path / "seeds.csv")
    changed, withdrawn = copy.update()
    assert changed >= {site.url("/title"), crawled.manual.url()} and site.url("/plain") not in changed
    assert withdrawn >= {site.url("/gone"), crawled.other.url()} and site.url("/shy") not in withdrawn
    # A new score changes every row, though no round has passed.
    (tmp_path / "mine.py").write_text("def size(texts): return [len(text) for text in texts]")
    monkeypatch.chdir(tmp_path)
    crawl.run(score="size=mine:size")
    assert copy.update()[0] == copy.rows.keys()
    assert_table_is_the_view(root)


def test_a_killed_curation_leaves_the_last_whole_table(crawled, root):
    def dying(lake, merge, keys):
        if merge.table == "corpus":
            raise KeyboardInterrupt
        return real(lake, merge, keys)

    crawl, real, version = Crawl(root), merges.run_merge, DeltaTable(root / "corpus").version()
    crawl.run(near_duplicate_similarity=1)
    with patch.object(merges, "run_merge", dying), pytest.raises(KeyboardInterrupt):
        crawl.curate()
    assert DeltaTable(root / "corpus").version() == version
    crawl.curate()
    assert DeltaTable(root / "corpus").version() == version + 1
    assert crawled.site.url("/story/print") in [row["url"] for row in table(root, "corpus", "url")]
    assert_table_is_the_view(root)


def test_filters_and_counts_hold_for_the_text_as_it_is_exported(crawled, root, tmp_path):
    site = crawled.site
    stored = {row["url"]: row["words"] for row in table(root, "corpus", "url, words")}
    least = min(words for url, words in stored.items() if crawled.manual.host in url)
    options = {"drop_repeated": True, "mask": "email", "keep": "near-duplicates", "exclude": "*/closed/1"}
    done = Crawl(root).export(
        tmp_path / "a", min_words=least, where="text not like '%Printed.%' or copies = 3", **options
    )
    rows = {row["url"]: row for row in exported_rows(tmp_path / "a")}
    assert done.removed["min_words"] >= 1 and min(row["words"] for row in rows.values()) >= least
    assert site.url("/story/print") in rows and len({site.url("/story"), crawled.other.url()} & rows.keys()) == 1
    assert not {site.url("/via"), site.url("/closed/1")} & rows.keys()
    done = Crawl(root).export(tmp_path / "b", mask="email", where="text like '%[email]%'")
    assert (done.rows, done.masked) == (6, {"email": 6})
    assert "give --tokenizer too" in cli("export", root, tmp_path / "c", "--where", "tokens > 5")[1]


def test_forget_takes_patterns_copies_images_and_feeds_along(crawled, root, tmp_path, monkeypatch):
    site, crawl = crawled.site, Crawl(root)
    copy = Copy(root, tmp_path / "out")
    (tmp_path / "list.txt").write_bytes(f"\ufeff# takedowns\r\n{site.url('/closed/*')}\r\n\r\n".encode())
    arguments = ("forget", root, site.url("/story"), "--from", tmp_path / "list.txt", "www.site.localhost/plain")
    with lease.hold(open_store(root), CURATION.lease):
        assert cli(*arguments)[0] == 3
    assert crawl.sql("select * from corpus").num_rows
    status, output = cli(*arguments)
    assert status == 0 and f"same domain:\n  {site.url('/story/print')}\n" in output, output
    assert f"forget them too:\n  {crawled.other.url()}\n" in output
    assert f"No known URL matches www.site.localhost/plain. The nearest: {site.url('/plain')}" in output
    assert [row["url"] for row in table(root, "frontier", "url", "kind = 'image'")] == [site.url("/logo.png")]
    assert not [url for url in verdicts(root) if "/closed/" in url or "/story" in url]
    assert not [path for path, held in decoded_files(root) if prose(f"{site.host}/closed/2")[0] in held]
    assert not [row for row in table(root, "corpus", "url") if re.search("/closed/|/story|/via", row["url"])]
    changed, withdrawn = copy.update()
    assert changed == {crawled.other.url()} and withdrawn >= {site.url("/closed/1"), site.url("/closed/2")}
    monkeypatch.setitem(site.routes, "/feed", feed(site, "/title", "/story", "/plain"))
    site.all_hits.clear()
    crawl.refresh(host=site.host)
    crawl.run()
    assert not {"/own.png", "/closed/1", "/story", "/story/print"} & {hit.target for hit in site.all_hits}
    (body,) = (row["body"].decode() for row in table(root, "pages", "body", "kind = 'feed' and body is not null"))
    assert prose("/plain")[0] in body and prose("/story")[0] not in body


@pytest.mark.parametrize(
    ("target", "words"),
    [("*/print/*", "could erase any site"), ("*.co.uk/a/*", "public suffix"), ("a.test/.*", "regular expression")],
)
def test_a_pattern_that_is_too_wide_is_refused(root, target, words):
    status, output = cli("forget", root, target)
    assert status == 2 and words in output


def test_facts_and_bans_reach_the_export_and_its_deltas(tmp_path):
    head = '<meta name="date" content="2024-05-17"><link rel="license" href="//creativecommons.org/licenses/by/4.0/">'
    bans = "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /shy"
    pages = {
        "dated": page("dated", head=head),
        "shy": page("shy"),
        "shy-too": page("no", head='<meta name="robots" content="noai">'),
    }
    with Web() as web:
        site = web.site("site")
        site.routes["/robots.txt"] = Answer(bans.encode(), headers={"Content-Type": "text/plain"})
        site.routes |= {f"/{name}": Answer(body) for name, body in pages.items()}
        crawl = Crawl(tmp_path / "crawl")
        crawl.run([site.url(f"/{name}") for name in pages], **QUICK)

    def rows(name, **options):
        crawl.export(tmp_path / name, **options)
        files = (tmp_path / name).glob("data/*")
        return {row["url"].rpartition("/")[2]: row for file in files for row in map(json.loads, gzip.open(file))}

    (row,) = rows("all", where="published_on >= '2024-01-01' or author is null").values()
    assert (row["published_on"], row["license"], row["author"]) == ("2024-05-17", "CC-BY-4.0", None)
    assert "| `CC-BY-4.0` | 1 |" in (tmp_path / "all/README.md").read_text()
    assert rows("more", keep="ai-crawler-bans", since=0).keys() == {"dated", "shy"}
    assert "CC-BY-4.0, by rel=license" in cli("why", tmp_path / "crawl", site.url("/dated"))[1]
    assert "closed to ccbot, gptbot" in cli("why", tmp_path / "crawl", site.url("/shy"))[1]
    assert crawl.sql("select count(*) as n from corpus").to_pylist() == [{"n": 1}]
