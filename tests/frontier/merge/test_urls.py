"""What a merge does to a known URL."""

from dataclasses import replace

from crawler_lib.frontier.merge.hosts import frontier_updates, updated_hosts
from crawler_lib.frontier.merge.outcomes import with_parse_results
from crawler_lib.frontier.merge.urls import as_entries, frontier_changes, new_seeds
from crawler_lib.records.arrow import to_table
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Document, Entry
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.tables.session import get_session
from crawler_lib.web.discovery import found_url
from tests.support.frames import frame_of, tiny_queries
from tests.support.slots import entry


def url(name, scheme="http", depth=2, **fields):
    return replace(entry(f"{scheme}://a.test/{name}", depth), **fields)


def test_known_urls_are_left_alone_unless_a_shorter_way_a_seed_or_an_upgrade_reaches_them():
    ended = ("parsed", "redirected", "blocked", "gone", "skipped", "failed")
    frontier = [url(status, status=status) for status in ("queued", *ended)]
    found = [url(status, "https", depth=3) for status in ("queued", *ended)]
    frontier += [url("near", status="parsed"), url("cut", status="skipped", reason="barren_pattern")]
    found += [url("near", depth=1), url("cut", depth=0), url("new"), url("new", "https")]
    frontier += [url("earlier", status="redirected"), url("now"), url("loop", "https", status="redirected")]
    found += [url(name, "https", found_via="redirect") for name in ("earlier", "now", "loop")]
    frontier += [url("map", status="skipped", reason="not_html"), url("dated", status="parsed", checked_at=5.0)]
    found += [url("map", kind="sitemap"), url("dated", modified_at=6.0), url("dated", modified_at=4.0)]
    results = [url("now", status="redirected")]

    spark = get_session()
    frames = [spark.createDataFrame(to_table(Entry, rows)) for rows in (results, found, frontier)]
    hosts = spark.createDataFrame(to_table(Host, [Host("a.test", "a.test", seeded=True)]))
    changes = frontier_changes(*frames, hosts, Settings(), most_rows=100).collect()
    assert {row.url: (row.status, row.depth, row.only_linked) for row in changes} == {
        "http://a.test/near": ("parsed", 1, True),
        "http://a.test/cut": ("queued", 0, True),
        "http://a.test/map": ("queued", 2, True),
        "http://a.test/dated": ("parsed", 2, True),
        "https://a.test/new": ("queued", 2, False),
        "https://a.test/earlier": ("queued", 2, False),
        "https://a.test/now": ("queued", 2, False),
    }


def test_the_short_way_for_seeds_gives_the_same_rows_as_the_full_one():
    urls = ["http://a.test/known", "http://a.test/", "https://a.test/", "http://b.test/", "http://b.test/"]
    seeds = [found_url(one, None, 0, "seed", None, "page") for one in urls]
    seeds = frame_of(FoundUrl, [*seeds, replace(seeds[-1], kind="sitemap")])
    frontier, none = frame_of(Entry, [url("known", depth=0)]), frame_of(Entry, [])
    hosts = frame_of(Host, [Host("a.test", "stored.test", known=1, queued=1, failures=2)])

    def both(changes, sources):
        updates = [frontier_updates(changes), frontier_updates(changes).limit(0)][:sources]
        rows = updated_hosts(updates, hosts, now=5.0, round_number=2, delay_s=1.0, outage=False, most_rows=9)
        return [(frame.dtypes, sorted(frame.collect())) for frame in (changes.select(sorted(changes.columns)), rows)]

    with tiny_queries():
        short = both(new_seeds(seeds, frontier, hosts, 9), sources=1)
        assert short == both(frontier_changes(none, as_entries(seeds), frontier, hosts, Settings(), 9), sources=2)
    assert {(row.url, row.domain, row.kind) for row in short[0][1]} == {
        ("https://a.test/", "stored.test", "page"),
        ("http://b.test/", "b.test", "sitemap"),
    }


def test_a_fetched_url_without_its_document_is_left_for_the_gate_to_see():
    entries = [url(name, status="fetched", fetched_at=1.0) for name in ("read", "unread")]
    documents = [Document(*entries[0].key, "", "", 0, 0, 1.0, "parsed")]
    frames = (get_session().createDataFrame(to_table(*table)) for table in ((Entry, entries), (Document, documents)))
    assert {row.url[14:]: row.status for row in with_parse_results(*frames, False).collect()} == {
        "read": "parsed",
        "unread": "fetched",
    }
