import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.corpus.labels.lines import lines_of
from crawler_lib.corpus.labels.paragraphs import paragraph_hashes, without_paragraphs

OWN = "This sentence is the only one that no other page of the host has."
BANNER = "You are reading the manual of an old version."


def hashes_of(text, is_markdown):
    return paragraph_hashes(list(lines_of(text)), is_markdown)


def without_all_but_own(text, is_markdown=True):
    return without_paragraphs(text, set(hashes_of(text, is_markdown)) - set(hashes_of(OWN, True)))


@pytest.mark.parametrize("text", [f"{BANNER}\n\n{OWN}", f"{OWN}\n\n> {BANNER}\n>\n> {BANNER}", f"{OWN}\n\n- {BANNER}"])
def test_a_repeated_paragraph_leaves_no_gap(text):
    assert without_all_but_own(text) == OWN


@pytest.mark.parametrize(
    "safe",
    [
        f"## {BANNER}",
        f"````\n{BANNER}\n```\n\n{BANNER}\n````",
        f"1. {BANNER}\n\n   ```\n   {BANNER}\n   ```",
        f"| {BANNER} | b |\n| --- | --- |",
        "$$a^2 + b^2 = c^2 + 0$$",
        "The function takes these arguments:",
    ],
)
def test_what_is_safe(safe):
    assert without_all_but_own(f"{OWN}\n\n{safe}") == f"{OWN}\n\n{safe}"


def test_in_plain_text_only_sentences_go():
    safe = "Installing on other systems\nimport numpy as np\n# Start here.\nPort | Depth in metres."
    assert without_all_but_own(f"{OWN}\n{BANNER}\n{safe}", is_markdown=False) == f"{OWN}\n{safe}"


def test_a_text_with_nothing_of_its_own_stays_whole():
    assert without_paragraphs(text := f"{BANNER}\n\nPage 2", hashes_of(BANNER, True)) == text


@given(st.lists(st.sampled_from([OWN, BANNER, "", "```", "- ", "> ", "  ", "\n", "|", "#"])).map("".join))
def test_only_whole_lines_go(text):
    lines = iter(text.split("\n"))
    assert all(line in lines for line in without_all_but_own(text).split("\n"))
