"""Curation, export and erasure where Spark's Delta does all the reading and writing."""

from crawler_lib import Crawl
from tests.support.crawls import verdicts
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
    assert holders(marker) == {"frontier", "pages", "documents", "duplicates"}
    erased = crawl.forget(site.url("/quagga"))
    assert (erased.urls, erased.pages, erased.texts, erased.anchors, holders(marker)) == (1, 1, 1, 1, set())
    assert set(verdicts(root)) == {site.url(), site.url("/copy"), site.url("/quagga/child")}
    assert crawl.table("texts").count() == crawl.table("labels").count() == 2
