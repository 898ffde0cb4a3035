from crawler_lib import Crawl
from tests.support.crawls import table, verdicts
from tests.support.slots import QUICK


def test_copies_on_a_mirror_are_not_fetched_and_its_own_pages_are(web, tmp_path):
    original, copy, reworded, other = (web.site(name) for name in ("a", "copy", "reworded", "other"))
    first, later = [f"/first-{n}" for n in "abcdefghijkl"], [f"/later-{n}" for n in range(30)]
    for site in (original, copy, reworded, other):
        menu = first[:3] if site is not other else first[3:6]
        site.page("/", *first)
        for path in (*first, *later, "/own"):
            site.page(path, *menu, about=path if site in (original, copy) else None)
        site.page(first[0], *menu, *later, "/own" if site is copy else f"/{site.host}")
    crawl = Crawl(tmp_path)
    crawl.run([site.url() for site in web.sites.values()], max_depth=1, **QUICK)
    crawl.run(max_depth=2)

    found = {row["host"]: (row["original"], row["seen_by"]) for row in table(tmp_path, "mirrors")}
    assert found == {copy.host: (original.host, "content"), reworded.host: (original.host, "links")}
    for site, fetched in (
        (original, range(30, 31)),
        (other, range(30, 31)),
        (copy, range(9)),
        (reworded, range(30, 31)),
    ):
        assert len(set(later) & set(site.targets)) in fetched
    assert verdicts(tmp_path)[copy.url("/own")] == ("parsed", None)
    skipped = next(url for url, verdict in verdicts(tmp_path).items() if verdict == ("skipped", "mirror"))
    assert "are those of a.localhost" in crawl.why(skipped)
