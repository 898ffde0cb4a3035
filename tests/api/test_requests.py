"""What the API refuses. No request here starts a driver."""

import shutil

import pytest

from crawler_lib import Crawl
from crawler_lib.api.models import NewCrawl
from tests.support.api import serving
from tests.support.crawls import cli

CRAWLS = "/api/v1/crawls"
SEEDS = {"seedUrls": ["http://a.localhost/"]}
TOKEN = "a-token-of-some-length"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    for root in (folder / "crawls" / "old", folder / "outside"):
        Crawl(root).seed("a.localhost")
    (folder / "crawls" / "notes.txt").write_text("no crawl")
    return folder / "crawls"


@pytest.fixture(scope="module")
def api(base):
    with serving(base, base.parent / "api.log") as client:
        yield client
    assert sorted(path.name for path in base.iterdir()) == ["notes.txt", "old"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "seedUrls"),
        ({"seedUrls": []}, "at least 1"),
        ({"seedUrls": "http://a.localhost/"}, "list"),
        ({"seedUrls": ["/etc/passwd"]}, "seedUrls.0: give an http(s) URL"),
        ({"seedUrls": ["ftp://ann:hunter2@a.localhost/"]}, "give an http(s) URL"),
        ({"seedUrls": ["http://a.localhost/" + "x" * 3000]}, "no usable seed"),
        (SEEDS | {"maxDepth": -1}, "maxDepth"),
        (SEEDS | {"targetPageCount": True}, "targetPageCount"),
        (SEEDS | {"network": ["0.0.0.0/0"]}, "network"),
        (SEEDS | {"root": "/tmp/mine"}, "root"),
    ],
)
def test_bad_bodies(api, body, words):
    reply = api("POST", CRAWLS, json=body)
    assert (reply.status_code, words in reply.json()["detail"], "hunter2" in reply.text) == (422, True, False), (
        reply.text
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": SEEDS, "headers": {"Origin": "http://evil.test"}}, 403),
        ({"json": SEEDS, "headers": {"Origin": "null"}}, 403),
        ({"json": SEEDS, "headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
        ({"json": SEEDS, "headers": {"Host": "evil.test", "Origin": "http://evil.test"}}, 403),
        ({"data": '{"seedUrls": ["a.localhost"]}', "headers": {"Content-Type": "text/plain"}}, 415),
        ({"data": "{", "headers": {"Content-Type": "application/json"}}, 422),
        ({"data": iter([b"{}"])}, 411),
        ({"json": {"seedUrls": ["a.localhost"] * 150_000}}, 413),
    ],
)
def test_foreign_pages_and_large_requests(api, options, status):
    assert api("POST", CRAWLS, **options).status_code == status


@pytest.mark.parametrize("name", ["missing", "notes.txt", "..%2Foutside", "%2E%2E", "old%00"])
def test_no_request_chooses_a_path(api, base, name):
    assert api("POST", f"{CRAWLS}/{name}/pause").status_code == 404
    assert Crawl(base.parent / "outside").status().state == "stopped"


def test_a_crawl_that_has_not_run_can_be_read(api):
    assert [one["crawlId"] for one in api("GET", CRAWLS).json()["crawls"]] == ["old"]
    assert (api.status("old")["status"], api.status("old")["stats"]["urlsQueued"]) == ("stopped", 1)
    assert "No round has finished yet" in api("GET", f"{CRAWLS}/old/report").text
    assert 'lakecrawl_state{crawl="old",state="stopped"} 1.0' in api("GET", "/metrics").text


def test_the_docs_need_no_other_host(api):
    assert f"{CRAWLS}/{{crawlId}}/status" in api("GET", "/openapi.json").json()["paths"]
    assert "https://" not in api("GET", "/docs").text


def test_a_token(base):
    assert "LAKECRAWL_API_TOKEN" in cli("serve", base, "--host", "0.0.0.0", "--network", "127.0.0.0/8")[1]
    with serving(base, base.parent / "token.log", LAKECRAWL_API_TOKEN=TOKEN) as api:
        for path in (CRAWLS, "/metrics", f"{CRAWLS}/old/report"):
            tokens = ("", f"Bearer {TOKEN}x", "Bearer é", f"Bearer {TOKEN}")
            assert [api("GET", path, headers={"Authorization": one}).status_code for one in tokens] == [401] * 3 + [200]


def test_a_flood_of_wrong_items_gets_one_error(api):
    reply = api("POST", CRAWLS, json={"seedUrls": [1] * 500_000})
    assert reply.status_code == 422 and reply.json()["detail"].count("seedUrls") == 1


def test_a_damaged_crawl_does_not_hide_the_others(api, base):
    Crawl(base / "broken").seed("a.localhost")
    (base / "broken" / "_control" / "format.json").write_text("{")
    listed, metrics = api("GET", CRAWLS).json(), api("GET", "/metrics").text
    shutil.rmtree(base / "broken")
    assert [[one["crawlId"] for one in listed[name]] for name in ("crawls", "unreadable")] == [["old"], ["broken"]]
    assert 'lakecrawl_unreadable{crawl="broken"} 1' in metrics


def test_the_example_on_the_docs_page_narrows_no_seed():
    (example,) = NewCrawl.model_json_schema()["examples"]
    crawl = NewCrawl.model_validate(example)
    assert (crawl.include, crawl.exclude, crawl.scope, crawl.media) == (None,) * 4
