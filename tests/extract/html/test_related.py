"""Pages that a browser reaches without a plain link, and links that a session id disguises."""

import pytest

from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.pages import GOOD, page

MENU = [f"/menu/{n}" for n in range(6)]
TOKEN = "9f8e7d6c5b4a39281706f5e4"


def read(body, *headers):
    row = Page("http://a.test/dir/page", "a.test", "page", 0, 0, 1, 2, headers=[Header(*pair) for pair in headers])
    row.body = body if isinstance(body, bytes) else body.encode()
    return read_page(row, Settings())


def targets(body, *headers):
    return [link[0].removeprefix("http://a.test") for link in read(body, *headers).document.links]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<iframe src=inner></iframe>", ["/dir/inner"]),
        ("<iframe src=/pixel width=1 height=1></iframe><iframe src=/x style='display: none'></iframe>", []),
        ("<iframe src=http://player.test/1></iframe>", []),
        ("<link rel=alternate hreflang=de href=/de/>", ["/de/"]),
        ("<script>location.href = '/elsewhere'</script>", []),
    ],
)
def test_beside_a_pages_own_links(markup, expected):
    assert targets(page("a", *MENU) + markup.encode()) == [*MENU, *expected]


def test_a_site_that_is_one_foreign_frame_and_a_translation_in_a_header():
    link = ("link", '</fr/>; rel="alternate"; hreflang="fr"')
    assert targets("<iframe src=http://b.test/></iframe>", link) == ["http://b.test/", "/fr/"]


@pytest.mark.parametrize(
    "script", ["window.location = '/new'", 'location.replace("\\/new");', "top.location.href=`/new`"]
)
def test_a_script_that_only_redirects(script):
    assert read(f"<script>{script}</script><p>Moved.</p>").document.redirect_to == "http://a.test/new"


def test_a_page_names_its_sitemap():
    [listed] = read(page("a", head="<link rel=sitemap href=/map.xml>")).document.listed
    assert (listed.url, listed.kind) == ("http://a.test/map.xml", "sitemap")


@pytest.mark.parametrize("media_type", ["application/xhtml+xml", "application/xml"])
def test_xhtml_closes_its_own_tags(media_type):
    head = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/></head>'
    text = read(f"{head}<body><p>{GOOD} <![CDATA[And 1 < 2.]]></p></body></html>", ("content-type", media_type)).text
    assert text.startswith(GOOD[:40]) and text.endswith("And 1 < 2.")


def test_an_empty_shell_has_no_text():
    notice = f"<div id=cookie-banner><p>{GOOD}</p></div>"
    assert read(f"<body><div id=app></div>{notice}<script src=a.js></script>").document.reason == "no_text"


@pytest.mark.parametrize("name", ["s", "osid", "zx"])
def test_a_session_id_under_any_short_name(name):
    assert targets(page("a", *(f"{path}?n=1&{name}={TOKEN}" for path in MENU))) == [f"{path}?n=1" for path in MENU]


def test_a_token_that_names_content_stays():
    links = [f"{path}?id={TOKEN}" for path in MENU]
    assert targets(page("a", *links)) == links


def test_a_title_is_cleaned_as_the_text_is():
    assert read("<title>A\x1b[31m\x07 \u202etitle</title><p>Text</p>").document.title == "A[31m title"
