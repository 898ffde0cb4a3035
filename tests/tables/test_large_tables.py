"""A crawl on the paths that every large one takes."""

from deltalake import DeltaTable

from crawler_lib.crawl import Crawl
from tests.support.crawls import table, verdicts
from tests.support.slots import QUICK


def test_sparks_merge_and_joins_without_broadcast(web, tmp_path, on_spark):
    first, second = web.site("first"), web.site("second")
    first.page("/", "/gone", second.url())
    second.page("/", first.url(), about="first.localhost/")
    status = Crawl(tmp_path).run(first.url(), scope="web", **QUICK)
    assert verdicts(tmp_path) == {
        first.url(): ("parsed", None),
        first.url("/gone"): ("gone", "http_404"),
        second.url(): ("parsed", None),
    }
    assert (status.state, len(table(tmp_path, "texts"))) == ("finished", 1)
    assert sorted((row["known"], row["queued"], row["fresh"]) for row in table(tmp_path, "hosts")) == [
        (1, 0, 1),
        (2, 0, 1),
    ]
    for name in ("frontier", "hosts"):
        merges = [commit for commit in DeltaTable(tmp_path / name).history() if commit["operation"] == "MERGE"]
        assert merges and all("Spark" in commit["engineInfo"] for commit in merges)
