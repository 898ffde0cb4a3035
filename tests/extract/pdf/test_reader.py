"""PDFs into text: the order, the joins, and what is left out."""

import random
from itertools import chain
from textwrap import wrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler_lib.extract.document import read_page
from crawler_lib.extract.pdf import reader
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.pages import prose
from tests.support.pdfs import LOCKED, SCAN, Text, lines, pdf


def read(body):
    headers = [Header("content-type", "application/pdf")]
    return read_page(Page("http://a.test/x.pdf", "a.test", "page", 0, 0, 1, 2, headers=headers, body=body), Settings())


def text_of(*pages):
    return read(pdf(*pages)).text


def flowed(paragraphs, width):
    """Lines, with an empty one between two paragraphs."""
    return list(chain(*([*wrap(paragraph, width), ""] for paragraph in paragraphs)))[:-1]


def test_a_paragraph_goes_on_past_a_footnote_a_page_number_and_a_header():
    paragraph = " ".join(prose("long", 9))
    wrapped = wrap(paragraph, 90)
    parts = [wrapped[start : start + 8] for start in range(0, len(wrapped), 8)]
    pages = [
        [
            Text(f"Chapter {'AB'[number > 1]}", 800),
            Text("Harbour Trust", 786),
            *lines(part),
            Text(f"- {number + 7} -", 30, 290),
        ]
        for number, part in enumerate(parts)
    ]
    pages[0].append(Text("1 A note at the foot.", 70, size=8))
    found = text_of(*pages).split("\n\n")
    assert " ".join(one for one in found if "A note" not in one) == paragraph
    assert found[1] == "1 A note at the foot." and found[0].startswith(" ".join(wrapped[:9]))


def test_numbers_and_headings_at_the_edge_of_a_page_are_no_running_lines():
    pages = [
        [Text(f"Chapter {number}", 780, size=20), *lines(wrap(prose(number)[0], 90)), Text(f"Total {amount}", 100)]
        for number, amount in enumerate((75, 12, 90, 33), 1)
    ]
    text = text_of(*pages)
    assert all(words in text for words in ("# Chapter 1\n", "# Chapter 4\n", "Total 75", "Total 33"))


def test_a_long_table_numbered_steps_and_a_lone_figure_lose_nothing():
    def page(number):
        rows = ((f"Boat {n}", str(number + 1), str(n * 37 % 101)) for n in range(30 * number, 30 * number + 30))
        return [
            Text(cell, 780 - 22 * place, 60 + 150 * n) for place, row in enumerate(rows) for n, cell in enumerate(row)
        ]

    assert text_of(*map(page, range(3))).count("| Boat") == 90
    steps = [
        [Text(f"Step {n}: {name}", 780, font="B"), *lines(wrap(prose(n)[0], 90))]
        for n, name in enumerate(("Unplug", "Open", "Oil"), 1)
    ]
    assert text_of(*steps).count("# Step") == 3
    assert text_of([*lines(["Boats lost:"]), Text("42", 620)]).endswith("42")


@pytest.mark.parametrize("order", ["by column", "by row", "shuffled"])
@pytest.mark.parametrize("columns", [2, 3])
def test_columns_are_read_in_turn_whatever_the_order_in_the_file(order, columns):
    paragraph = " ".join(prose("columns", 5)).replace(". The", "; the")
    wrapped = wrap(paragraph, {2: 44, 3: 28}[columns])
    height = -(-len(wrapped) // columns)
    body = [
        Text(line, 700 - 13 * (n % height), 40 + 530 // columns * (n // height), 10) for n, line in enumerate(wrapped)
    ]
    if order == "by row":
        body.sort(key=lambda text: (-text.y, text.x))
    elif order == "shuffled":
        random.Random(1).shuffle(body)
    title = "The report of the harbour trust for the whole year"
    assert text_of([*body, Text(title, 760, 60, 20, "B")]) == f"# {title}\n\n{paragraph}"


def test_a_table_is_read_by_rows():
    rows = [
        ("Quay", "Built", "Length"),
        ("North", "1884", "120 m"),
        ("South", "1902", "85 m"),
        ("Fish", "1931", "40 m"),
    ]
    cells = [Text(row[n], 700 - 16 * place, 60 + 120 * n) for n in range(3) for place, row in enumerate(rows)]
    written = [f"| {' | '.join(row)} |" for row in rows]
    assert text_of(cells) == "\n".join([written[0], "| --- | --- | --- |", *written[1:]])


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("recon-", "struction", "reconstruction"),
        ("well-", "kept", "well-kept"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("1914-", "1918", "1914-1918"),
    ],
)
def test_hyphens(end, start, joined):
    first, second = "The well-kept walls of the old basin were the subject of a long", "that nobody has read since."
    assert text_of(lines([f"{first} {end}", f"{start} {second}"])) == f"{first} {joined} {second}"


@pytest.mark.parametrize(
    ("before", "raised", "written"),
    [("10", "6", "10^6"), ("10", "-3", "10^-3"), ("m", "2", "m^2"), ("tide.", "3", "tide.[3]"), ("4", "th", "4th")],
)
@pytest.mark.parametrize("rise", [3.5, 5])
def test_a_superscript_makes_no_false_number(before, raised, written, rise):
    drawn = f"BT /F 11 Tf 60 700 Td (It was {before}) Tj /F 7 Tf {rise} Ts ({raised}) Tj /F 11 Tf 0 Ts ( or so) Tj ET"
    assert text_of([drawn]) == f"It was {written} or so"


def test_headings_lists_code_title_and_links():
    paragraph = prose("kinds")[0]
    page = [
        Text("Tides", 780, size=20),
        *lines(["See the tables."]),
        Text("Springs", 700, size=15),
        *lines(wrap(paragraph, 90), 670),
        *lines(["\u2022 First the flood", "\u2022 Then the ebb"], 560),
        Text("if tide:", 500, font="C"),
        Text("sail()", 486, 60 + 4 * 6.6, font="C"),
        "BT /F 60 Tf 0.7 0.7 -0.7 0.7 150 200 Tm (DRAFT) Tj ET",
    ]
    document, text = read(pdf(page, title="Tide notes", link="https://b.test/tables?utm_source=x"))
    assert text == (
        f"# Tides\n\nSee the tables.\n\n## Springs\n\n{paragraph}\n\n- First the flood\n- Then the ebb\n\n"
        "```\nif tide:\n    sail()\n```"
    )
    assert (document.title, document.media_type) == ("Tide notes", "application/pdf")
    assert [link[:2] for link in document.links] == [("https://b.test/tables", "See the tables.")]
    for default in ("Microsoft Word - tides.doc", "undefined"):
        assert read(pdf(page, title=default)).document.title == "Tides"


def test_a_table_of_contents_loses_its_page_numbers_and_a_price_list_keeps_its_prices():
    def listed(*numbers, pages=25):
        return text_of(
            lines(f"{name} {'.' * 60} {n}" for name, n in zip(("Cod", "Eel", "Bass"), numbers, strict=True)),
            *[[]] * pages,
        )

    assert listed(5, 8, 24, pages=0) == "Cod … 5\n\nEel … 8\n\nBass … 24"
    assert listed(3, 8, 21) == "Cod\n\nEel\n\nBass"
    assert listed(12, 7, 9) == "Cod … 12\n\nEel … 7\n\nBass … 9"


WHOLE = pdf(lines(flowed(prose("whole"), 90)))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf([SCAN], [SCAN]), "pdf_scan"),
        (pdf([SCAN, Text("Scanned with PocketScan", 20)]), "pdf_scan"),
        (pdf(lines(["Secret"]), trailer=LOCKED), "pdf_encrypted"),
        (WHOLE[: len(WHOLE) // 2], "pdf_broken"),
        (b"%PDF-1.7\nrubbish", "pdf_broken"),
        (pdf(lines(flowed(prose("glyphs"), 60), font="U")), "pdf_no_font_map"),
        (pdf([]), "no_text"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_has_its_reason_and_no_text(body, reason):
    document, text = read(body)
    assert (document.reason, text, document.text_hash) == (reason, None, None)


def test_the_limit_on_pages(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    assert read(pdf([], [], [])).document.reason == "pdf_too_many_pages"


WORDS = st.lists(
    st.sampled_from(["quay", "tide-", "1.", "\u2022", "12", "A", "....", "http://a.test/", "-"]),
    min_size=1,
    max_size=12,
)
PLACED = st.builds(
    Text,
    WORDS.map(" ".join),
    st.integers(0, 60).map(lambda n: 14 * n),
    st.sampled_from([60, 75, 300]),
    st.sampled_from([8, 11, 18]),
    st.sampled_from("FBC"),
)


@given(st.lists(st.lists(PLACED, max_size=25), min_size=1, max_size=3))
@settings(max_examples=80)
def test_any_layout_gives_text_or_a_reason(pages):
    document, text = read(pdf(*pages))
    assert bool(text) != bool(document.reason)
