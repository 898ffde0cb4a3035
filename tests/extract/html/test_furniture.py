"""Controls and notices that stay out of the text, and words that markup would hide from it."""

import json
import random
import re

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from crawler_lib import extract_text
from crawler_lib.corpus.labels.lines import unmarked
from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.pages import prose

FIRST, SECOND, THIRD = prose("furniture", 3)


def article(inner):
    return f"<title>Tides</title><main><h1>Tides</h1><p>{FIRST}</p>{inner}<p>{SECOND}</p></main>"


def read(html, **settings):
    headers = [Header("content-type", "text/html")]
    return read_page(
        Page("http://a.test/x/", "a.test", "page", 0, 0, 1, 2, headers=headers, body=html.encode()),
        Settings(**settings),
    )


@pytest.mark.parametrize(
    "control",
    [
        '<ul role="menu" class="themes"><li><button>Light</button><li><button>Navy</button></ul>',
        '<div><a class="src" href="/s">source</a></div>',
        '<p>Previous: <a href="a" rel="prev">Moons</a>, Up: <a href="u" rel="up">The sea</a></p>',
    ],
)
def test_a_control_is_left_out(control):
    assert extract_text(article(control)) == f"Tides\n{FIRST}\n{SECOND}"


def test_a_link_in_a_sentence_is_no_control():
    assert "Read the source first." in extract_text(article('<p>Read the <a class="x" href="/s">source</a> first.</p>'))


def test_a_consent_notice_goes_and_a_page_about_cookies_stays():
    notice = f"<p>We use cookies. {FIRST}</p><p>{SECOND}</p><button>Accept all</button>"
    short = "<main><h1>Closed</h1><p>The slipway is closed until Monday.</p></main>"
    assert extract_text(f'<div id="gdpr-box">{notice}</div>{short}') == "Closed\nThe slipway is closed until Monday."
    choices = "".join(
        f"<button>{kind}</button><p>{kind} cookies: {FIRST}</p>" for kind in ("Vital", "Usage", "Adverts")
    )
    assert "cookies" not in extract_text(f'<div class="x-preferences">{choices}</div>{short}')
    assert SECOND in extract_text(f'<div class="cookie-policy"><h1>Cookies</h1>{notice}</div>')


def test_a_short_question_stays_above_its_answer():
    def post(body):
        return f'<div><div class="post-text">{body}</div><div><a href="/s">Share</a> <a href="/e">Edit</a></div></div>'

    answer = "".join(f"<p>{one}</p>" for one in prose("answer", 5))
    assert "Why so?" in extract_text(
        f"<h1>Two tides</h1><div>{post('<p>Why so?</p>')}<h2>Answers</h2>{post(answer)}</div>"
    )


def test_a_forum_in_a_table_is_no_table():
    button = "<td><a href=/q><img src=q.gif alt='Quote this'></a>"
    rows = "".join(
        f"<tr><td>sailor</td><td><table><tr><td>{one}{button}</table></tr>" for one in (FIRST, SECOND, THIRD)
    )
    text = extract_text(f"<table><tr><th>Author<th>Message</tr>{rows}</table>", "markdown")
    assert "|" not in text and "Quote this" not in text and THIRD in text


def test_a_body_in_linked_data_is_read_unless_it_is_behind_a_paywall():
    def shell(**more):
        data = json.dumps({"@type": "Article", "articleBody": f"{FIRST}\n{SECOND}\n{THIRD}", **more})
        return f'<script type="application/ld+json">{data}</script><main><h1>Tides</h1><div></div></main>'

    assert extract_text(shell()) == f"Tides\n{FIRST}\n{SECOND}\n{THIRD}"
    assert extract_text(shell(isAccessibleForFree=False)) == "Tides"


def test_a_bare_headline_over_an_apps_state_is_no_text():
    state = f'<script id="__NEXT_DATA__" type="application/json">{json.dumps([FIRST, SECOND, THIRD])}</script>'
    assert read(f"<main><h1>Tides</h1><p>3 June 2025</p></main>{state}").text is None
    assert read(f"<main><h1>Tides</h1><p>There are two of them a day.</p></main>{state}").text


def test_single_tildes_strike_nothing_out():
    assert r"3\~5일, 10\~20명" in extract_text(article("<p>3~5일, 10~20명</p>"), "markdown")
    assert "~/a and ~/b" in extract_text(article("<p>Look in ~/a and ~/b for them.</p>"), "markdown")


def test_a_rule_drops_text_and_keeps_its_links_and_facts():
    html = article(f'<p class="by">By Ann Lee</p><p class="ad">{THIRD} <a href="/buy">Buy</a></p>')
    for rule in ({}, {"text": "main"}):
        document, text = read(html, rules=[{"url": "a.test", "drop": ".ad, .by", **rule}])
        assert text == f"# Tides\n\n{FIRST}\n\n{SECOND}"
        assert (document.author, document.links[0][0]) == ("Ann Lee", "http://a.test/buy")


LINKED = article(
    '<p>See [1] the <a href="../t (1)?a=b|c#x">tide <code>table</code></a>!<a href="//b.test">Now</a>, '
    'not <a href="javascript:x()">this</a>.</p><p><img data-src="m.png" src="data:," alt="A [map]"></p>'
    '<table><tr><th>Port<th>Chart<tr><td>Oban<td><a href="/o">north</a></table>'
)


def test_keep_links_writes_absolute_addresses_and_changes_no_word():
    document, text = read(LINKED, keep_links=True)
    tree = LexborHTMLParser(MarkdownIt("commonmark").enable("table").render(text))
    assert [(one.text(), one.attrs["href"]) for one in tree.css("a")] == [
        ("tide table", "http://a.test/t%20%281%29?a=b%7Cc#x"),
        ("Now", "http://b.test/"),
        ("north", "http://a.test/o"),
    ]
    assert [one.attributes for one in tree.css("img")] == [{"src": "http://a.test/x/m.png", "alt": "A [map]"}]
    assert document.parser.startswith("quick-markdown-links/")
    assert unmarked(text).split() == unmarked(read(LINKED).text).split()
    assert "Now (http://b.test/)" in read(LINKED, keep_links=True, text_format="plain").text


@pytest.mark.parametrize(
    ("inner", "wanted"),
    [
        (r'<a href="/a">rule \[x\] holds</a>', "[rule $$x$$ holds](http://a.test/a)"),
        (r'<a href="/a">\[x\]\[y\]</a>', "[$$x$$ $$y$$](http://a.test/a)"),
        (r"<del>rule \[x\]</del>", "~~rule $$x$$~~"),
    ],
)
def test_a_displayed_formula_does_not_cut_a_link_or_a_deletion_in_two(inner, wanted):
    assert f"{THIRD} {wanted}" in read(article(f"<p>{THIRD} {inner}</p>"), keep_links=True).text


def test_no_inline_markup_leaves_a_mark_of_the_reader_in_the_text():
    pieces = (
        *('<a href="/a">', "</a>", "<del>", "</del>", "<code>", "</code>", "<sup>", "</sup>", "<h2>", "<br>"),
        *('<img src=g.png alt="a gear">', "<table><td>", r"\[x\]", "$$x$$", "$", "word", " ", "\n"),
    )
    for seed in range(1_000):
        html = article("".join(random.Random(seed).choices(pieces, k=12)))
        text = read(html, keep_links=True, text_format="plain" if seed % 4 == 0 else "markdown").text
        assert not re.search("[\ud800-\udfff]", text), seed
