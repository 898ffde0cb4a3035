import random
import sys

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawler_lib import extract_text
from crawler_lib.extract.html.main_text import train
from crawler_lib.extract.html.main_text.scorer import load_scorer
from crawler_lib.extract.html.text import quick_text
from tests.support.pages import frame, prose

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


def test_text_below_thousands_of_open_tags():
    assert (
        extract_text("<div><font>" * 2000 + f"<p>{BEFORE}</p><script>x()</script><p>{AFTER}</p>")
        == f"{BEFORE}\n{AFTER}"
    )


@pytest.mark.parametrize("html", ["", " \n", "<script>start()</script>", "<frameset></frameset>"])
def test_no_text(html):
    assert extract_text(html) is None


def test_training_learns_what_the_labels_say(tmp_path, monkeypatch):
    """Here the labels want the box called `aside`, which the shipped scorer would drop."""

    words = BEFORE.split()

    def labelled(number):
        chance = random.Random(number)
        wanted, unwanted = ([" ".join(chance.choices(words, k=25)) + "." for _ in range(30)] for _ in range(2))
        boxes = [
            f"<div class={name}><p>{'<p>'.join(lines)}</div>"
            for name, lines in (("aside", wanted), ("story", unwanted))
        ]
        return "".join(boxes[:: 1 if number % 2 else -1]), "\n".join(wanted)

    for number in range(200):
        for end, content in zip(("html", "txt"), labelled(number), strict=True):
            (tmp_path / f"{number}.{end}").write_text(content)
    monkeypatch.setattr(sys, "argv", ["train", str(tmp_path), str(tmp_path / "weights.npz")])
    train.main()
    html, wanted = labelled(999)
    assert (
        quick_text(LexborHTMLParser(html), load_scorer(tmp_path / "weights.npz")).text == wanted != extract_text(html)
    )
