"""One crawl with every kind of page that stays out of the corpus, its exports, and then an erasure."""

import gzip
import json
import shutil
import subprocess
from types import SimpleNamespace
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest
from warcio import ArchiveIterator

from crawler_lib import Crawl
from crawler_lib.corpus.export.target import check_target
from crawler_lib.erasure import step as erase
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.roots import open_store
from tests.support.crawls import BIN, cli, table, verdicts
from tests.support.pages import GERMAN, GOOD, frame, page, prose
from tests.support.server import Answer, Web, redirect
from tests.support.slots import QUICK
from tests.support.stored import decoded_files

HOSTILE = "</blockquote><script>alert(1)</script>"


def article(*paragraphs, **options):
    return Answer(frame("".join(f"<p>{paragraph}</p>" for paragraph in paragraphs), **options))


@pytest.fixture(scope="module")
def it(tmp_path_factory):
    with Web() as web:
        site, shy, secret = web.site("site"), web.site("shy"), web.site("www.zebra.localhost")
        canonical = '<link rel=canonical href="/the-real-story">'
        site.routes |= {
            "/s": article(*prose("story"), head=canonical),
            "/the-real-story": article(*prose("story")),
            "/print": article(*prose("story"), "Printed."),
            "/english": article(GOOD + " Write to ann@example.org.", head='<link rel=canonical href="/german">'),
            "/german": Answer(article(GERMAN).body, headers={"Link": '</café>; rel="next"'}),
            "/missing": article("Sorry, this page does not exist."),
            "/markup": article(*prose("markup", 9), HOSTILE.replace("<", "&lt;")),
            "/latest": redirect(302, "/live"),
            "/now": redirect(307, "/live"),
            "/live": lambda hit: Answer(page(f"live {len(site.hits)}")),
            "/away": redirect(302, shy.url("/open")),
            "/old": redirect(301, "/s"),
            "/to-secret": redirect(302, "/quagga"),
            "/quagga": article(*prose("one URL"), "Signed, Quagga."),
        }
        site.page("/noai", about="story", headers={"X-Robots-Tag": "noai"})
        site.routes["/"] = Answer(page("home", *site.routes, shy.url(), secret.url()))
        shy.robots("User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /open train-ai=y")
        shy.page("/")
        shy.page("/open")
        secret.routes["/"] = Answer(
            frame(f"<p>{prose('z')[0]} Zebra.</p><a href={site.url('/new')}>Zebra</a>", "/twin")
        )
        secret.page("/twin", about="shy.localhost/open")
        root = tmp_path_factory.mktemp("corpus") / "crawl"
        Crawl(root).run([site.url(), shy.url(), secret.url()], **QUICK)
        out = root.with_name("jsonl")
        status, output = cli("export", root, out)
        assert status == 0, output
        yield SimpleNamespace(**locals())


def rows_of(out):
    return {
        row["url"]: row
        for file in out.rglob("*.jsonl.gz")
        for row in map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    }


def test_each_url_is_mapped_to_its_canonical_one(it):
    rows = {row["url"].removeprefix(it.site.origin): row for row in table(it.root, "duplicates")}
    found = {path: (row["exclusion"], row["canonical_url"].removeprefix(it.site.origin)) for path, row in rows.items()}
    assert {path: verdict for path, verdict in found.items() if verdict[0]} == {
        "/s": ("same_text", "/the-real-story"),
        "/print": ("near_duplicate", "/the-real-story"),
        "/noai": ("opt_out", "/the-real-story"),
        "/old": ("redirect", "/the-real-story"),
        "/missing": ("soft_404", "/missing"),
        "/latest": ("same_target", "/live"),
        "/now": ("same_target", "/live"),
        "/to-secret": ("same_text", "/quagga"),
        "/away": ("redirect", it.shy.url("/open")),
        it.shy.url(): ("opt_out", it.shy.url()),
        it.secret.url("/twin"): ("same_text", it.shy.url("/open")),
    }
    assert found["/english"] == (None, "/english")


def test_the_export_the_view_the_manifest_and_the_report_agree(it):
    rows, manifest = rows_of(it.out), json.loads((it.out / "manifest.json").read_text())
    assert set(rows) == {row["url"] for row in table(it.root, "duplicates", "url", "exclusion is null")}
    assert {row.url: row.text for row in Crawl(it.root).table("corpus").collect()} == {
        u: r["text"] for u, r in rows.items()
    }
    assert manifest["removed"] == {"opt_out": 2, "soft_404": 1, "same_text": 3, "same_target": 2, "near_duplicate": 1}
    assert (manifest["rows"], manifest["pages"], manifest["settings"]["scope"]) == (len(rows), len(rows) + 9, "domain")
    assert "-2  its site opts out" in it.output and rows[it.site.url("/german")]["language"] == "de"
    report = Crawl(it.root).report()
    assert f"<b>{len(rows)}</b>texts in the corpus" in report and "its site opts out (content-usage)" in report
    assert it.site.url("/")[:50] in report.partition("least text kept")[2].partition("</section>")[0]
    assert "<script" not in report and "http" not in report.partition("<h1>")[0].replace("http-equiv", "")


def test_why_explains_each_exclusion(it):
    why = Crawl(it.root).why
    assert "content-usage in robots.txt: train-ai=n" in why(it.shy.url())
    assert f"(near_duplicate).\nIts canonical URL is {it.site.url('/the-real-story')}" in why(it.site.url("/print"))
    assert "no such page (soft_404)" in why(it.site.url("/missing"))
    assert "Language de" in why(it.site.url("/german")) and "It is in the corpus." in why(it.site.url("/german"))


def test_parquet_with_filters_masks_and_another_policy(it, tmp_path):
    options = {"language": "en", "quality": "gopher", "mask": "email", "keep": "opt-outs,duplicates"}
    done = Crawl(it.root).export(tmp_path, format="parquet", max_words=400, **options)
    rows = {row["url"]: row for row in pq.read_table(tmp_path / "data").to_pylist()}
    assert len({row["id"] for row in rows.values()}) == done.rows == len(rows)
    assert (done.removed["language"], done.removed["max_words"], "opt_out" in done.removed) == (1, 1, False)
    assert any(step.startswith("gopher_") for step in done.removed)
    assert "Write to [email]." in rows[it.site.url("/english")]["text"]


def test_warc_has_the_raw_pages(it, tmp_path):
    assert cli("export", it.root, tmp_path, "--format", "warc")[0] == 0
    (file,) = tmp_path.rglob("*.warc.gz")
    assert (
        subprocess.run([BIN / "warcio", "check", "-v", file], capture_output=True, check=True).stdout.count(
            b"digest pass"
        )
        > 5
    )
    with file.open("rb") as stream:
        bodies = {one.rec_headers["WARC-Target-URI"]: one.content_stream().read() for one in ArchiveIterator(stream)}
    assert bodies.keys() - {None} == rows_of(it.out).keys()
    assert bodies[it.site.url("/german")] == it.site.routes["/german"].body


def test_an_export_is_never_overwritten_unasked_or_by_half_of_one(it, tmp_path):
    out = shutil.copytree(it.out, tmp_path / "out")
    assert "--overwrite" in cli("export", it.root, out)[1]
    assert "cannot be masked" in cli("export", it.root, tmp_path / "x", "--format", "warc", "--mask", "email")[1]
    with patch.object(LocalStore, "move_folder", side_effect=KeyboardInterrupt):
        assert cli("export", it.root, out, "--overwrite")[0] == 130
    assert sorted(path.name for path in out.iterdir()) == [".publishing.json", ".unfinished", ".unfinished-domains.csv"]
    shutil.copytree(it.out / "data", out / "data")  # as if it had been killed once the shards had moved
    check_target(open_store(out), open_store(it.root), overwrite=True)


def test_forget_leaves_no_trace_and_holds_for_good(it, tmp_path):
    root = shutil.copytree(it.root, tmp_path / "crawl")

    def files_with(marker):
        return {path.relative_to(root).parts[0] for path, text in decoded_files(root) if marker in text.lower()}

    assert (
        "public suffix" in cli("forget", root, "co.uk")[1]
        and "neither" in cli("forget", root, "ann@zebra.localhost")[1]
    )
    crawl, before = Crawl(root), verdicts(root)
    expected = "2 URLs, 4 stored responses, 1 text, 3 anchors"
    assert (
        f"Would erase {expected}.\nKept, since other URLs have them too: 1 text."
        in cli("forget", root, "zebra.localhost", "--dry-run")[1]
    )
    assert verdicts(root) == before and files_with("zebra") >= {"pages", "documents", "texts", "frontier", "duplicates"}
    with patch.object(erase, "purge", side_effect=KeyboardInterrupt):
        assert cli("forget", root, "zebra.localhost")[0] == 130
    assert "not finished" in cli("export", root, tmp_path / "out")[1]
    assert f"Erased {expected}." in cli("forget", root, "zebra.localhost")[1]
    assert crawl.forget(it.site.url("/quagga?utm_source=x")).texts == 1
    # The raw home page still links both, the settings and the log of `hosts` name the domain, and deltas the URLs.
    assert files_with("zebra") == {"pages", "_control", "hosts", "corpus_changes"}
    assert files_with("quagga") == {"pages", "corpus_changes"}
    assert [row["url"] for row in table(root, "pages") if "zebra" in str(row) or "uagga" in str(row)] == [it.site.url()]
    assert not any("zebra" in text for path, text in decoded_files(root / "hosts") if path.suffix == ".parquet")
    assert files_with("zebra.<") == files_with("signed, quagga") == set()
    assert verdicts(root)[it.site.url("/to-secret")] == ("skipped", "forgotten")
    assert crawl.status().urls["parsed"] == len(table(root, "frontier", "url", "status = 'parsed'"))

    hits = len(it.secret.all_hits), it.site.targets.count("/quagga")
    it.site.page("/again", "/quagga", it.secret.url(), "/again-by-redirect")
    it.site.routes["/again-by-redirect"] = redirect(302, "/quagga")
    assert "holds for good" in cli("seed", root, it.secret.url())[1]
    assert crawl.run(it.site.url("/again")).state == "finished"
    assert (len(it.secret.all_hits), it.site.targets.count("/quagga")) == hits
