"""What a PDF's page shows, and what stands around its text."""

from datetime import date
from textwrap import wrap

import pytest

from tests.extract.pdf.test_reader import read, text_of
from tests.support.pages import prose
from tests.support.pdfs import SCAN, Text, lines, pdf

PARAGRAPH = " ".join(prose("layout", 3)).replace(". The", "; the")
BODY = lines(wrap(PARAGRAPH, 90))


@pytest.mark.parametrize("size", [7, 11])
def test_line_numbers_are_left_out(size):
    numbers = [Text(str(number), line.y, 30, size) for number, line in enumerate(BODY, 41)]
    assert text_of([*BODY, *numbers]) == PARAGRAPH


def test_a_table_keeps_its_own_numbers():
    cells = [
        Text(cell, 700 - 16 * n, 60 + 90 * m)
        for n in range(8)
        for m, cell in enumerate((str(n + 1), f"Quay {'ABCDEFGH'[n]}"))
    ]
    assert "| 8 | Quay H |" in text_of(cells)


def test_a_listing_with_line_numbers_is_no_table():
    numbers = [Text(str(281 + n), 700 - 13 * n, 60, 7) for n in range(3)]
    code = [Text(f"moor(boat_{n})", 700 - 13 * n, 110, 10, "C") for n in range(3)]
    text = text_of([*lines(wrap(PARAGRAPH, 90), 780), *numbers, *code])
    assert "moor(boat_2)" in text and "|" not in text


def test_a_ragged_column_with_code_is_read_before_its_neighbour():
    left = [Text(f"moor(boat_{n}, at=north_quay)", 700 - 13 * n, 40, 9, "C") for n in range(12)]
    right = lines(wrap(PARAGRAPH, 50)[:12], 700, 13, x=310, size=10)
    code, _, after = text_of([*left, *right]).rpartition("```")
    assert code.count("moor(") == 12 and after.strip() == " ".join(line.words for line in right)


@pytest.mark.parametrize(
    ("drawn", "is_seen"),
    [
        ("1 g {} 0 g", False),
        ("0 0 .5 rg 50 290 300 30 re f 1 g {} 0 g", True),
        ("{} 50 290 300 30 re f", False),
        ("50 290 300 30 re f {}", False),
        (".9 g 50 290 300 30 re f 0 g {}", True),
        ("{} 50 290 300 30 re S", True),
        ("3 Tr {} 0 Tr", False),
        (f"3 Tr {{}} 0 Tr {SCAN}", True),
        ("q 1 0 0 1 600 0 cm {} Q", False),
    ],
)
def test_only_what_a_reader_sees_is_text(drawn, is_seen):
    text = text_of([*BODY, drawn.format(Text("The key is under the mat.", 300))])
    assert text == PARAGRAPH + ("\n\nThe key is under the mat." if is_seen else "")


def test_a_box_hides_only_its_own_words():
    assert (
        text_of([Text("Paid to SMITH in full", 700, font="C"), "112 697 34 13 re f"]).split()
        == "Paid to in full".split()
    )


def test_one_page_loses_its_header_and_footer_but_no_amount_or_footnote():
    around = [Text("Harbour Trust, minutes", 815, size=8), Text("Page 1 of 1", 25)]
    assert text_of([*BODY, *around]) == PARAGRAPH
    assert text_of([*BODY, Text("Total due", 150), Text("4500", 110)]).endswith("4500")
    assert text_of([*BODY, Text("1 See the minutes.", 50, size=8)]).endswith("minutes.")


def test_the_kept_share_counts_scanned_pages():
    assert read(pdf(BODY, [SCAN])).document.kept_share == pytest.approx(0.5, abs=0.02)


def test_a_grave_accent_is_joined_and_a_backtick_is_not():
    drawn = "BT /F 11 Tf 60 700 Td [(tr) -110 (`) 445 (es bien, `a' et)] TJ ET"
    assert text_of([drawn]) == "très bien, `a' et"


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("long-", "lived", "long-lived"),
        ("long-", "ing", "longing"),
        ("tide-", "dependent", "tide-dependent"),
        ("forty-two-", "foot", "forty-two-foot"),
        ("spring-", "and neap-tide", "spring- and neap-tide"),
    ],
)
def test_real_hyphens(end, start, joined):
    first = "The walls of the old basin were for many years the subject of a"
    assert joined in text_of(lines([f"{first} {end}", f"{start} dispute that nobody has read of since."]))


def test_facts_come_from_the_files_own_words():
    statement = Text("This report is licensed under CC BY-NC 4.0. This work is free.", 300)
    packet = b"<x:xmpmeta><prism:publicationDate>2021-06-05</prism:publicationDate></x:xmpmeta>"
    page = [Text("Tides", 780, size=20), *BODY, statement]
    document = read(pdf(page, info="/Author(Ann Lee)/CreationDate(D:20240101)", xmp=packet)).document
    assert (document.headline, document.author, document.published_on) == ("Tides", "Ann Lee", date(2021, 6, 5))
    assert document.license == "CC-BY-NC-4.0"
    document = read(pdf(BODY, info="/Author(jsmith)/CreationDate(D:20240101)")).document
    assert (document.author, document.published_on, document.license) == (None, None, None)
