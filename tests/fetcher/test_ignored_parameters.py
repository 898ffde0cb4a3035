"""A repository browser that shows each file under every commit's id."""

from tests.support.pages import page
from tests.support.server import Answer
from tests.support.slots import fetch

FILES, COMMITS = range(12), range(6)


def browser(hit):
    path = hit.target.partition("?")[0]
    if path == "/":
        files = [f"/repo/tree/{name}{query}" for query in ("", *(f"?id=c{n}" for n in COMMITS)) for name in FILES]
        return Answer(page("home", *files, *(f"/repo/{view}/?id=c{n}" for view in ("commit", "tree") for n in COMMITS)))
    return Answer(page(hit.target if path.endswith("/") else path, "/"))


def test_copies_are_skipped_and_pages_that_differ_are_not(web):
    site = web.site("a")
    site.fallback = browser
    site.robots("")
    result = fetch([site.url()], delay_s=0.001, trap_patience=89, seconds=30)
    skipped = [url for url, one in result.entries.items() if one.reason == "ignored_parameter"]
    copies = [target for target in site.targets if "?" in target and "/?" not in target]
    assert len(copies) < 2 * len(FILES) + 3 and len(skipped) > 40
    assert not [url for url in skipped if "/?" in url]
    assert {f"/repo/tree/{name}" for name in FILES} <= set(site.targets)
    assert {f"/repo/{view}/?id=c{n}" for view in ("commit", "tree") for n in COMMITS} <= set(site.targets)
