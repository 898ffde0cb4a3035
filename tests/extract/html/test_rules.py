"""Site rules, the words around links, and `inspect`."""

import re
import subprocess
import sys
import tomllib

import pytest

from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Page
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sections import SiteRule
from tests.support.crawls import cli
from tests.support.pages import page, prose, text_about
from tests.support.server import Answer, redirect

SHOP = b"""<title>Rope</title><nav><a href=/all>All</a><div class=filters><a href=/red>Red</a></div></nav>
<div class=about><h1>Rope</h1><div class=about><p>It is <b>strong</b>.</div><ul><li>Ten metres</ul></div>
<span class=price data-sku=R1> $5 </span><span class=price>$4</span><a class=next href=/2>Next</a><a href=/cart>Cart</a>
<figure><img src="data:," data-src=rope.jpg alt="A  coil"></figure>"""
RULE = """
[[rules]]
url = "*.test/shop/*"
text = ".about"
follow = "nav, a.next"
avoid = ".filters"
fields.price = ".price"
fields.sku = { css = "[data-sku]", attribute = "data-sku" }
fields.photo = { css = "figure", image = true }
fields.weight = ".weight"
"""
LOCAL = ("--network", "127.0.0.0/8", "--set", "delay_s=0.02")


def read(body, **settings):
    return read_page(Page("http://a.test/shop/1", "a.test", "page", 0, 0, 1, 2, body=body), Settings(**settings))


def test_a_rule_takes_the_text_the_fields_and_the_links():
    document, text = read(SHOP, **tomllib.loads(RULE))
    assert text == "# Rope\n\nIt is strong.\n\n- Ten metres"
    assert document.fields == [
        ("price", "$5", None),
        ("price", "$4", None),
        ("sku", "R1", None),
        ("photo", "http://a.test/shop/rope.jpg", "A coil"),
    ]
    assert [link[0] for link in document.links] == ["http://a.test/all", "http://a.test/2"]


def test_the_extractor_stands_in_where_a_selector_finds_nothing():
    document, text = read(page("x"), rules=[{"url": "a.test", "text": ".missing"}])
    assert (text, document.parser) == (text_about("x"), "quick-markdown/3")


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("a.test", True),
        ("https://A.test/shop/*", True),
        ("*/shop/1?id=[1]", True),
        ("a.test/shop", False),
        ("*.a.test/*", False),
        ("*shop/*", False),
    ],
)
def test_patterns(pattern, covered):
    assert SiteRule(url=pattern).covers("http://a.test/shop/1?id=[1]") == covered


def test_a_link_has_the_words_around_it():
    html = f"<p>{'Long ago, ' * 20}we <i>all</i> saw <b><a href=/a>the wall</a></b>, and left.<div>Apart</div>"
    first, second = read(f"{html}<ul><li> <a href=/b>Menu</a> </li></ul>".encode()).document.links
    assert first[4] == f"ago, {'Long ago, ' * 6}we all saw the wall, and left." and second[4] is None


def test_a_page_names_its_feeds_but_not_those_of_comments():
    links = [("/feed", "News"), ("/post/feed", "Post: Comments Feed"), ("/feeds/1/comments/default", "")]
    head = "".join(f"<link rel=Alternate type=application/rss+xml href={to} title='{title}'>" for to, title in links)
    assert [listed.url for listed in read(page("x", head=head)).document.listed] == ["http://a.test/feed"]


def test_inspecting_a_file_needs_no_spark(tmp_path):
    (tmp_path / "rules.toml").write_text(RULE)
    (tmp_path / "rope.html").write_bytes(SHOP)
    command = ["inspect", "rope.html", "--url", "a.test/shop/1", "--config", "rules.toml"]
    script = f"import sys; from crawler_lib.cli.main import main; print(main({command}), 'pyspark' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert "*.test/shop/*" in output and "No match:   weight" in output and "rope.jpg  (alt: A coil)" in output
    assert output.endswith("- Ten metres\n0 False\n")


@pytest.mark.parametrize("setting", ["extractor=quick", "extractor=trafilatura", 'rules=[{url="*", text="article"}]'])
def test_inspect_marks_what_was_dropped(tmp_path, setting):
    (tmp_path / "page.html").write_bytes(page("x", "/a"))
    output = cli("inspect", tmp_path / "page.html", "--dropped", "--set", setting)[1]
    assert output.partition("All the visible text:\n")[2].splitlines() == [
        "dropped | - Go to 0",
        *(f"        | {paragraph}" for paragraph in prose("x")),
        "dropped | Privacy policy. All rights reserved.",
    ]
    assert re.search("Kept: +9[45]% of the visible text", output)


def test_kept_share_counts_menus_and_is_null_without_visible_text():
    few, many = (read(page("x", *map(str, range(links)))).document.kept_share for links in (1, 100))
    assert few > 0.9 and 0.4 < many < 0.6 and read(b"<img src=a.png>").document.kept_share is None


def test_inspecting_a_url_obeys_robots_on_every_host(web):
    old, new, rules = web.site("old"), web.site("new"), web.site("rules")
    old.fallback = lambda hit: Answer(status=404) if "robots" in hit.target else redirect(301, new.url(hit.target))
    new.routes["/robots.txt"] = redirect(301, rules.url("/robots.txt"))
    rules.robots("User-agent: *\nDisallow: /closed")
    new.page("/open", about="open")
    assert text_about("open") in cli("inspect", old.url("/open"), *LOCAL)[1]
    status, output = cli("inspect", old.url("/closed"), *LOCAL)
    assert (status, "robots.txt forbids it" in output, "/closed" in new.targets) == (1, True, False)


def test_inspect_says_why_there_is_no_page(web):
    site = web.site("a")
    site.fallback = Answer(status=503)
    assert "robots.txt, the server answered 503" in cli("inspect", site.url(), *LOCAL)[1]
    assert len(site.hits) == 1
    assert "needs --contact" in cli("inspect", site.url())[1]
    assert cli("inspect", "missing.html")[1].startswith("lakecrawl: Cannot read missing.html")
