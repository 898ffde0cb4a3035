import json
import re
from pathlib import Path

import pytest

from crawler_lib import CrawlError, extract_text
from crawler_lib.extract.html.parsing import MAX_DEPTH, parse_html
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.writers.markdown import write_markdown
from tests.support.pages import frame, prose, text_about

CASES = Path(__file__).parents[2] / "data/markup.json"
BEFORE, AFTER = prose("structure", 2)


def text_of(content):
    return extract_text(frame(content, "/a", "/b").decode())


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h2>How the <em>tide</em>s turn</h2>", "How the tides turn"),
        ("<ul><li>Coil the rope<li><p>Check the knots</p></ul>", "- Coil the rope\n- Check the knots"),
        ("<ol><li>Cast off the lines<li>Row out slowly</ol>", "1. Cast off the lines\n2. Row out slowly"),
        ("<table><tr><th>Port<th>Depth<tr><td><p>Oban</p><td>12 m</table>", "Port | Depth\nOban | 12 m"),
        ("<pre>def row():\n    <span>if</span> calm:\n        go()</pre>", "def row():\n    if calm:\n        go()"),
        ("<p>A first line of verse,<br>and then a second one.</p>", "A first line of verse,\nand then a second one."),
        (
            "<p>Fish &amp; chips cost &lt;5<script>x()</script><!-- y --> pounds here.</p>",
            "Fish & chips cost <5 pounds here.",
        ),
    ],
)
def test_structure_is_kept(html, text):
    assert text_of(f"<p>{BEFORE}</p>{html}<p>{AFTER}</p>") == f"{BEFORE}\n{text}\n{AFTER}"


@pytest.mark.parametrize(
    "sentence",
    [
        "Вечером рыбаки вернулись в гавань и долго чинили порванные сети. ",
        "渔民们傍晚回到港口，花了很长时间修补破损的渔网。",
        "عاد الصيادون إلى الميناء في المساء وأصلحوا شباكهم الممزقة. ",
        "शाम को मछुआरे बंदरगाह लौटे और देर तक अपने जाल ठीक करते रहे। ",
        "ชาวประมงกลับเข้าท่าเรือในตอนเย็นและซ่อมอวนที่ขาด ",
    ],
)
def test_any_script_among_boilerplate(sentence):
    paragraphs = [(sentence * count).strip() for count in (2, 4, 1, 3)]
    menu = "".join(f"<div><a href=/{n}>{sentence[n : n + 8]}</a></div>" for n in range(12))
    html = f"<div>{menu}</div><div>{''.join(f'<p>{text}</p>' for text in paragraphs)}</div><div>{menu}© 2026</div>"
    assert extract_text(html) == "\n".join(paragraphs)


def test_the_headline_stays_with_its_text():
    assert text_of(f"<h1>Harbour notes</h1><p>{BEFORE}</p>") == f"Harbour notes\n{BEFORE}"


def test_a_short_page_comes_without_its_menu():
    assert text_of("<p>No events on /day/2.</p>") == "No events on /day/2."


def test_a_very_short_page_comes_without_its_footer():
    html = (
        "<main><h1>Closed</h1><p>The shop is closed today.</p></main><footer>Run by the harbour trust. Cookie settings."
    )
    assert extract_text(html) == "Closed\nThe shop is closed today."


def test_text_below_thousands_of_open_tags():
    assert (
        extract_text("<div><font>" * 2000 + f"<p>{BEFORE}</p><script>x()</script><p>{AFTER}</p>")
        == f"{BEFORE}\n{AFTER}"
    )


@pytest.mark.parametrize("html", ["", " \n", "<script>start()</script>", "<frameset></frameset>"])
def test_no_text(html):
    assert extract_text(html) is None


@pytest.mark.parametrize("case", json.loads(CASES.read_text()), ids=lambda case: f"{case['kind']}: {case['name']}")
@pytest.mark.parametrize("text_format", ["plain", "markdown"])
def test_markup_amid_an_article(case, text_format):
    text = extract_text(frame(f"<h1>Notes</h1><p>{BEFORE}</p>{case['html']}<p>{AFTER}</p>", "/a").decode(), text_format)
    flat = " ".join(re.sub(r"\\(?=[$_*<>#.\[\]-])", "", text).split())
    assert [one for one in case["must"] if " ".join(one.split()) not in flat] == []
    assert [one for one in case["must_not"] if " ".join(one.split()) in flat] == []
    assert [one for one in case.get("must_raw", ()) if one not in text] == []


def test_a_refrain_stays():
    verses = [line for verse in prose("song", 3) for line in (verse, BEFORE)]
    assert text_of("".join(f"<p>{line}</p>" for line in verses)) == "\n".join(verses)


def test_the_same_code_twice_in_a_row_stays():
    code = "for boat in harbour:\n    print(boat.name, boat.length, boat.owner)"
    assert text_of(f"<p>{BEFORE}</p><pre>{code}</pre><pre>{code}</pre><p>{AFTER}</p>").count(code) == 2


def test_an_unknown_format_is_refused():
    with pytest.raises(CrawlError, match='"plain" or "markdown"'):
        extract_text("<p>Hello", "md")


@pytest.mark.parametrize(
    "piece",
    [
        "<div>a",
        "<ul><li>a",
        "<table><tr><td>a<td>",
        "<blockquote>a",
        "<b id=x><p>a",
        "<sup>2",
        "<math><mfrac>",
        "$a ",
        "\\(",
        "`*_",
        "<tr><td colspan=999 rowspan=999>a",
        "<nav><a href=/>a</a>",
        "<pre><span class=ln>1",
        "<div hidden>a",
    ],
)
def test_deep_or_repeated_markup_is_read(piece):
    page = HtmlPage(f"<p>{BEFORE}</p><table>{piece * 15_000}")
    text = write_markdown(page.outline.blocks)
    assert (
        text.startswith(BEFORE) and len(text) < 20 * len(page.html) and len(page.chosen()) == len(page.outline.blocks)
    )


@pytest.mark.parametrize(
    "piece",
    [
        "<span><div>a</span>",
        "<svg><ul>a</svg>",
        "<div><table><td>a</div>",
        "<noscript>a<ul></noscript>",
        "<form><div>a</form>",
    ],
)
def test_end_tags_that_the_parser_ignores_do_not_get_past_the_depth_limit(piece):
    node = parse_html(piece * 8_000).root
    depth = 0
    while node := node.last_child:
        depth += 1
    assert 100 < depth <= 4 * MAX_DEPTH  # a table is four elements deep


def test_unclosed_formatting_is_not_copied_into_every_later_block():
    page = HtmlPage("".join(f"<p><b id={number}>a</p>" for number in range(1_500)))
    assert len(page.outline.blocks) == 1_500 and len(page.tree.css("b")) < 20_000


def test_a_very_long_page_is_scored_in_parts_and_loses_nothing(monkeypatch):
    monkeypatch.setattr("crawler_lib.extract.html.main_text.scorer.MOST_LINES_AT_ONCE", 70)
    paragraphs = [" ".join(text_about(f"topic {number}").split()) for number in range(200)]
    article = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    assert extract_text(f"<body><main><article>{article}</article></main>").split() == " ".join(paragraphs).split()
