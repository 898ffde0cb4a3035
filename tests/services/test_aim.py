"""One crawl that is aimed, and aimed again: folders, patterns, media, seeds' columns and nofollow."""

from crawler_lib import Crawl
from crawler_lib.web.aim import folder_of
from tests.support.crawls import cli, verdicts
from tests.support.pdfs import lines, pdf
from tests.support.server import Answer
from tests.support.slots import QUICK


def test_a_change_of_aim_judges_the_stored_links_again(web, tmp_path):
    site, other = web.site("a"), web.site("b")
    site.page("/guide/", "/guide/a", "/guide/print/a", "/guide/x.pdf", "/guide/x.zip", "/blog/", other.url("/news/1"))
    site.page("/guide/a", "/guide/hidden", head="<meta name=robots content=nofollow>")
    site.routes["/guide/x.pdf"] = Answer(pdf(lines(["Tides"])), headers={"Content-Type": "application/pdf"})
    site.routes["/guide/x.zip"] = Answer(b"PK", headers={"Content-Type": "application/zip"})
    for path in ("/guide/print/a", "/guide/hidden", "/blog/"):
        site.page(path)
    for path in ("/news/", "/news/1"):
        other.page(path)
    (seeds := tmp_path / "seeds.csv").write_text(
        f"url,source\n{site.url('/guide/')},manuals\n{other.url('/news/')},news\n"
    )
    crawl = Crawl(root := tmp_path / "crawl")

    def corpus():
        rows = crawl.sql("select url, seed, metadata['source'] as source from corpus").to_pylist()
        return {row["url"].split("/", 3)[3]: (row["seed"].split("/", 3)[3], row["source"]) for row in rows}

    aim = {"scope": "path", "include": ["*/guide/*", "*/news/1"], "exclude": "*/print/*,*/guide/print/*"}
    assert crawl.run(seeds=seeds, **aim, **QUICK).skipped_pdfs == 1
    assert "1 skipped; run again with --media html,pdf" in cli("status", root)[1]
    # Only the other site links to /news/1, and yet it belongs to its own site's seed.
    manual = ("guide/", "manuals")
    assert corpus() == {"guide/": manual, "guide/a": manual, "news/1": ("news/", "news")}
    assert verdicts(root)[other.url("/news/")] == ("skipped", "not_included")
    assert "--exclude */guide/print/*" in crawl.why(site.url("/guide/print/a"))
    assert "--include */guide/* --include */news/1" in crawl.why(site.url("/blog/"))
    assert "says nofollow; if that host is yours" in crawl.why(site.url("/guide/hidden"))

    seeds.write_text(seeds.read_text().replace(",news", ",papers"))
    assert crawl.run(seeds=seeds, include=None, exclude=None, media="pdf", own_hosts=site.host).skipped_pdfs == 0
    assert corpus().keys() == {"guide/", "guide/a", "guide/print/a", "guide/hidden", "guide/x.pdf", "news/", "news/1"}
    assert corpus()["news/1"] == ("news/", "papers")
    assert f"folders of its host's seeds: {site.url('/guide/').partition('//')[2]}" in crawl.why(site.url("/blog/"))
    assert [site.targets.count(path) for path in ("/guide/", "/guide/a", "/guide/x.zip", "/blog/")] == [1, 1, 1, 0]
    on_spark = crawl.table("corpus").select("url", "seed", "metadata").collect()
    assert {row.url.split("/", 3)[3]: row.metadata["source"] for row in on_spark} == {
        path: source for path, (_, source) in corpus().items()
    }

    crawl.forget(other.url("/news/"))
    assert crawl.sql("select folders from hosts order by host")["folders"].to_pylist() == [
        [folder_of(site.url("/guide/"))],
        [],
    ]
    assert crawl.sql("select url from seed_metadata")["url"].to_pylist() == [site.url("/guide/")]
