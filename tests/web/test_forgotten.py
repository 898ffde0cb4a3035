import pytest

from crawler_lib.web.feed_items import without_forgotten_items
from crawler_lib.web.forgotten import PATTERN, Forgotten, mark_of

GONE = Forgotten(["old.test", mark_of("http://a.test/story"), f"{PATTERN}*.b.test/closed/*", f"{PATTERN}a.test/x*"])


@pytest.mark.parametrize(
    ("url", "is_covered"),
    [
        *(
            (url, True)
            for url in ("http://www.old.test/", "https://a.test/story?utm_source=x", "http://w.b.test:81/closed/1")
        ),
        *(
            (url, False)
            for url in ("http://bold.test/", "http://a.test/story/2", "http://w.b.test/open", "http://w.a.test/x")
        ),
    ],
)
def test_what_is_covered(url, is_covered):
    assert GONE.covers(url) == is_covered


@pytest.mark.parametrize(
    ("item", "goes"),
    [
        (
            "<item><link>http://a.test/story</link><description><![CDATA[<item> </item> TEXT]]></description></item>",
            True,
        ),
        ("<entry xml:base='/'><link rel='alternate' href='story'/><content>TEXT</content></entry>", True),
        ("<item><guid isPermaLink='true'><![CDATA[http://a.test/x1]]></guid>TEXT</item>", True),
        ("<entry><link href='/other'/><link rel='related' href='/story'/>TEXT</entry>", False),
    ],
)
def test_only_an_erased_pages_own_item_leaves_its_feed(item, goes):
    other = "<item><link>http://a.test/kept</link></item>"
    body = f"<rss>{other}{item}{other}</rss>".encode()
    assert without_forgotten_items(body, "http://a.test/news/feed", GONE) == (
        f"<rss>{other * 2}</rss>".encode() if goes else body
    )
