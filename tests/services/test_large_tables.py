"""Curation, export and erasure where Spark's Delta does all the reading and writing."""

from deltalake import DeltaTable

from crawler_lib import Crawl
from tests.support.crawls import table, verdicts
from tests.support.slots import QUICK
from tests.support.stored import decoded_files


def test_a_row_that_a_deletion_vector_hides_is_erased_too(web, tmp_path, request):
    site, root = web.site("a"), tmp_path / "crawl"
    site.page("/", "/copy")
    site.page("/copy", about="a.localhost/")
    site.page("/quagga", "/quagga/child")
    site.page("/quagga/child")
    crawl = Crawl(root)
    crawl.run([site.url(), site.url("/quagga")], max_depth=1, **QUICK)
    request.getfixturevalue("on_spark")
    assert crawl.export(tmp_path / "out").removed == {"same_text": 1}

    def holders(marker):
        return {path.relative_to(root).parts[0] for path, text in decoded_files(root) if marker in text}

    marker = f"{site.url('/quagga')}'"
    assert holders(marker) == {"frontier", "pages", "documents", "duplicates", "corpus", "corpus_changes"}
    erased = crawl.forget(site.url("/quagga"))
    assert (erased.urls, erased.pages, erased.texts, erased.anchors, holders(marker)) == (
        1,
        1,
        1,
        1,
        {"corpus_changes"},
    )
    assert crawl.table("texts").count() == crawl.table("labels").count() == 2
    crawl.reparse(text_format="plain", rules=[{"url": "*/child", "text": "p:first-child"}])
    commits = DeltaTable(root / "corpus").version()
    crawl.curate()
    assert [one["operation"] for one in DeltaTable(root / "corpus").history() if one["version"] > commits].count(
        "MERGE"
    ) == 1
    assert sorted(table(root, "corpus", "url, text"), key=str) == sorted(
        crawl.sql("select url, text from corpus").to_pylist(), key=str
    )
    assert set(verdicts(root)) == {site.url(), site.url("/copy"), site.url("/quagga/child")}
