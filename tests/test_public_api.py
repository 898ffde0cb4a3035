"""A user's program, written against the first release. Lines are added here, and never changed or taken away.

The DAGs' params are used in `services/test_dag_branches.py`, since they need Airflow's environment.
"""

import json
from pathlib import Path

import pytest

import crawler_lib
from crawler_lib import Crawl, CrawlError, extract_text, normalize_url
from crawler_lib.cli.main import build_parser, crawl_round, fetch_region
from crawler_lib.settings.model import Settings
from tests.released import sites
from tests.released.crawls import unpack
from tests.support.api import serving
from tests.support.crawls import cli
from tests.support.pages import page
from tests.support.warcs import response

HOME = f"http://www.home.localhost:{sites.PORT}"
SETTINGS = {
    "scope": "web", "max_depth": 10, "max_pages": 1000, "block": ["ads.test"], "block_file": None, "sitemaps": True,
    "feeds": True, "order": "efficiency", "round_pages": 100, "max_ranked_urls": 1000, "recrawl_days": 7,
    "daily_share": 0.1, "realtime_share": 0.01, "new_url_share": 0.5, "contact": "ann@example.org", "delay_s": 0.5,
    "shared_requests_per_s": 5, "hosts": {"a.test": {"delay_s": 2, "timeout_s": 3, "max_pages": 4}},
    "network": ["127.0.0.0/8"], "timeout_s": 5, "name_servers": ["127.0.0.1:5353"], "ca_file": None,
    "access": {"https://a.test": {"headers": {"X-Team": "docs"}, "login": "/login", "form": {"user": "ann"}}},
    "regions": {"far": {"suffixes": ["de"], "domains": ["b.test"], "networks": ["10.0.0.0/8"], "slots": 2}},
    "max_page_bytes": 1_000_000, "max_links_per_page": 100, "max_url_length": 2048, "max_queued_per_host": 100_000,
    "max_queued": 1000, "trap_patience": 50, "extractor": "trafilatura", "parse_timeout_s": 10, "round_s": 60,
    "rules": [{"url": "a.test/*", "text": "main", "follow": "nav", "avoid": "footer",
               "fields": {"a": "h1", "b": {"css": "a", "attribute": "href"}, "c": {"css": "img", "image": True}}}],
    "hosts_per_slot": 10, "warn_min_pages": 10, "warn_error_ratio": 0.1, "warn_empty_ratio": 0.1,
    "warn_duplicate_ratio": 0.1, "usd_per_core_hour": 0.1, "usd_per_tb_month": 20, "log_level": "warning",
    "text_format": "plain", "warn_kept_share_fall": 0.5, "accept_language": "de", "buckets_from_urls": 1000,
    "include": ["*.localhost/*"], "exclude": ["*/print/*"], "media": ["html", "pdf", "text"], "own_hosts": ["a.test"],
    "proxy": "http://127.0.0.1:1", "near_duplicate_similarity": 0.8,
    "keep_links": False, "max_pages_per_host": 500, "focus": None,
}  # fmt: skip
EXPORT = {
    "language": "en", "min_language_score": 0.1, "quality": "fineweb", "min_words": 5, "max_words": 5000,
    "mask": "email,phone,ip", "keep": "opt-outs,junk,duplicates,restricted", "since": 0, "shard_mb": 1,
    "prefer": "a.test,b.test/docs/*",
}  # fmt: skip
SETTING_FLAGS = "--contact ann@example.org --network 127.0.0.0/8 --timeout 5 --config crawl.toml --set delay_s=2"
CRAWL_FLAGS = f"--scope web --max-depth 10 --max-pages 99 {SETTING_FLAGS}"
PATTERNS = "--include *.localhost/* --exclude */print/*"
AIM_FLAGS = f"--scope path {PATTERNS} --media html,pdf,text"
# On a paused crawl, with what each prints.
COMMANDS = {
    "pause finished": "is paused",
    f"run finished a.localhost --seeds seeds.csv --column to --rounds 1 {CRAWL_FLAGS} --verbose": "is paused",
    "seed finished b.localhost --seeds seeds.csv --column 2": "Added 2 seeds",
    "status finished --json": '"state": "paused"',
    f"why finished {HOME}/closed": "Disallow: /closed",
    "failed finished --reason http_403 --host www.home.localhost --limit 1 --json": '"urls": 1',
    "retry finished --reason http_403 --host www.home.localhost": "Queued 1 URL",
    f"refresh finished {HOME}/story --host www.home.localhost": "Queued 1 URL",
    f"inspect page.html --url {HOME}/ --root finished {SETTING_FLAGS}": "Harbour notes",
    "inspect page.html --dropped": "dropped | ",
    "export finished less --drop-repeated --quality gopher,-gopher_few_letters": "Wrote",
    "report finished --out report.html": "Wrote report.html",
    "migrate finished": "already had format",
    "curate finished": "Labelled",
    "forget finished shy.localhost --dry-run": "Would erase 2 URLs",
    "export finished out --format parquet --overwrite "
    + " ".join(f"--{name.replace('_', '-')} {value}" for name, value in EXPORT.items()): "Wrote",
    f"run finished {AIM_FLAGS}": "is paused",
    f"inspect page.html --url {HOME}/ {PATTERNS}": "included by *.localhost/*",
    "sql finished select(count(*))from(changed_content) --format csv --since 1 --until 2": "count(*)",
    "resume finished": "pause is lifted",
    "jars": "delta-spark",
}
# These are only parsed here. Other tests run them.
SLOW_COMMANDS = (
    "demo folder",
    "unblock finished retry",
    "rank finished",
    "reparse finished --config crawl.toml --set extractor=quick",
    "jars --s3 --archive",
    f"serve base {AIM_FLAGS}",
    f"import new a.warc.gz {PATTERNS} --media html,pdf --config crawl.toml --set text_format=plain",
    "curate finished --score quality=model.bin#hq",
    f"export finished out --where quality>0.5 {PATTERNS} --tokenizer openai-community/gpt2",
    "inspect page.html --pick --config crawl.toml",
    "export finished out --without old --decontaminate test.jsonl --dedupe-passages --keep ai-crawler-bans",
    "export finished out --tokenizer tokenizer.json --max-tokens 100 --best-by words --chunk-tokens 512",
    "compact finished",
    "run finished --score quality=model.bin#hq --focus quality>0.5",
    "serve base --focus words>100",
    "import new a.warc.gz --score quality=model.bin#hq",
    "forget finished a.test b.test/private/* --from list.txt",
    f"page finished {HOME}/story --round 1",
    f"serve base --port 0 --host 127.0.0.1 --airflow http://127.0.0.1:1 --max-running 1 {CRAWL_FLAGS}",
)


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("crawl.toml").write_text("round_s = 60")
    Path("seeds.csv").write_text("from,to\nc.localhost,d.localhost\n")
    Path("page.html").write_bytes(page("home"))
    return unpack(tmp_path)


def test_functions():
    assert set(crawler_lib.__all__) >= {"Crawl", "CrawlError", "__version__", "extract_text", "normalize_url"}
    assert normalize_url(href="../b?utm_source=x", base="https://example.org/a/") == "https://example.org/b"
    assert (extract_text(html="<p>Hello</p>"), extract_text("")) == ("Hello", None)
    assert extract_text("<h1>Hello</h1>", format="markdown") == "# Hello"
    found = crawler_lib.extract_page(html="<h1>Hello</h1>", url="https://example.org/", format="plain")
    assert (found.text, found.headline) == ("Hello", "Hello")
    assert {found.title, found.description, found.author, found.published_on, found.license} == {None}


def test_the_crawl_object(released):
    crawl, seen = Crawl(root="finished"), []
    assert vars(crawl.failed(reason="http_403", host="www.home.localhost", limit=1)[0]) == {
        "reason": "http_403", "host": "www.home.localhost", "urls": 1, "example": f"{HOME}/locked",
    }  # fmt: skip
    assert "It is in the corpus" in crawl.why(url=f"{HOME}/german") and "<h1>" in crawl.report()
    with pytest.raises(CrawlError, match="No round"):
        crawl.unblock(decision="accept")
    assert vars(crawl.migrate(on_progress=print)) == {"from_format": 1, "to_format": 3}

    assert crawl.reparse(config="crawl.toml", on_progress=seen.append, extractor="quick").rounds == 6
    assert {name for one in seen for name in vars(one)} >= {"round", "stage", "pages", "pages_per_s", "hosts"}
    ranked, curated = crawl.rank(), crawl.curate()
    assert (ranked.pages, ranked.links > 0, ranked.over) == (11, True, "pages")
    assert vars(curated).keys() >= {"new_texts", "new_pairs"}
    done = crawl.export(out="out", overwrite=True, format="jsonl", **EXPORT)
    assert (done.pages, done.removed["language"], done.rows > 0, len(done.files)) == (10, 1, True, 1)
    assert (done.withdrawn, done.round) == (0, 6)
    gone = crawl.forget(domain_or_url=f"{HOME}/copy", dry_run=True)
    assert (gone.urls, gone.pages, gone.texts, gone.shared_texts, gone.anchors) == (3, 8, 2, 0, 9)  # With its copies.
    assert crawl.table(name="changed_links", since=1, until=3).count() > 0

    seeded = crawl.seed(urls=["a.localhost", "no url"], seeds="seeds.csv", column="to")
    assert (seeded.added, seeded.bad, len(seeded.problems)) == (2, 1, 1)
    assert crawl.retry(reason="http_403", host="www.home.localhost") == 1
    assert crawl.refresh(urls=f"{HOME}/story", host="www.home.localhost") == 1
    crawl.pause()
    options = {"seeds": ["seeds.csv"], "column": "to", "rounds": 1, "config": "crawl.toml", "on_progress": print}
    status = crawl.run(urls="b.localhost", **options, **SETTINGS)
    assert status.state == "paused" and vars(status).keys() >= released["status"].keys()
    crawl.resume()
    assert crawl.status().state == "stopped"


def test_queries_versions_and_imports(released):
    crawl = Crawl("finished")
    assert crawl.sql(query="select * from changed_content", since=1, until=2).column_names[0] == "url"
    assert crawl.page(url=f"{HOME}/edited", round=3) != crawl.page(f"{HOME}/edited")
    assert vars(crawl.compact()).keys() == {"versions", "saved_bytes"}
    Path("a.warc").write_bytes(response("http://a.test/", page("a")))
    done = crawl.import_warc(warcs=["a.warc"], config="crawl.toml", on_progress=print, media="html,pdf")
    assert vars(done) == {
        "files": 1,
        "files_known": 0,
        "pages": 1,
        "skipped": {},
        "damaged": {},
        "missing": [],
        "without_site_files": 1,
    }
    assert vars(crawl.status()).keys() >= {"images", "skipped_pdfs"}


def test_commands_and_jobs(released):
    for command, words in COMMANDS.items():
        status, output = cli(*command.split())
        assert (status, words in output) == (0, True), (command, output)
    for command in SLOW_COMMANDS:
        assert build_parser().parse_args(command.split()).function
    Crawl("finished").pause()
    assert (
        crawl_round(f"finished a.localhost --seeds seeds.csv --column to --rounds 2 --outcome x {CRAWL_FLAGS}".split())
        == 0
    )
    assert json.loads(Path("finished/_control/outcomes/x.json").read_text()).keys() >= {"state", "detail"}
    assert fetch_region(["finished", "nowhere", "--idle", "1"]) == 2


def test_nothing_public_is_missing_from_this_file():
    used = {(words[0], word) for words in map(str.split, (*COMMANDS, *SLOW_COMMANDS)) for word in words}
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        flags = {flag for action in command._actions for flag in action.option_strings} - {"-h", "--help", "--verbose"}
        assert {(name, word) for word in (name, *flags)} <= used
    assert SETTINGS.keys() == Settings.model_fields.keys() - {"forgotten"}
    source = Path(__file__).read_text()
    assert [name for name in vars(Crawl) if name[0] != "_" and f"crawl.{name}(" not in source] == []


def test_columns(released):
    def types(fields, prefix=""):
        for field in fields:
            inner = (
                field["type"].get("elementType", field["type"]) if isinstance(field["type"], dict) else field["type"]
            )
            if isinstance(inner, dict) and "fields" in inner:
                yield from types(inner["fields"], f"{prefix}{field['name']}.")
            else:
                yield prefix + field["name"], inner if isinstance(inner, str) else inner["valueType"]

    for name, fields in released["columns"].items():
        assert set(types(fields)) <= set(types(Crawl("finished").table(name).schema.jsonValue()["fields"])), name


def test_routes(released, tmp_path):
    crawls = "/api/v1/crawls"
    with serving(tmp_path, tmp_path / "api.log", "--max-running", 0) as api:
        assert api("GET", crawls).json()["crawls"][0].keys() >= {"crawlId", "status", "createdAt"}
        assert api("POST", f"{crawls}/finished/pause").json() == {"crawlId": "finished", "status": "paused"}
        assert api("POST", f"{crawls}/finished/seeds", json={"seedUrls": ["a.localhost"]}).json()["added"] == 1
        status = api.status("finished")
        assert status["stats"].keys() >= {"urlsQueued", "urlsFetched", "urlsParsed", "urlsFailed", "textStoredGB"}
        assert status["throughput"].keys() >= {"currentPagesPerSecond", "averagePagesPerSecond"}
        assert "<h1>" in api("GET", f"{crawls}/finished/report").text
        metrics = "pages_total requests_total rounds_total texts text_bytes pages_per_second busy_hosts state urls"
        assert [name for name in metrics.split() if f"lakecrawl_{name}{{" not in api("GET", "/metrics").text] == []
        # These two are understood, and then find no room for a driver.
        wanted = {"seedUrls": ["a.localhost"], "maxDepth": 1, "targetPageCount": 10}
        wanted |= {"scope": "path", "include": ["a.localhost/docs/*"], "exclude": ["*/print/*"], "media": ["pdf"]}
        assert (
            api("POST", crawls, json=wanted).status_code == api("POST", f"{crawls}/finished/resume").status_code == 429
        )
