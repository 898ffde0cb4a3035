"""Which texts open so differently that they are two documents."""

import pytest

from crawler_lib.corpus.labels.label import label_of
from crawler_lib.corpus.labels.lead import open_differently
from tests.support.planted import VOCABULARY

LAMP, KETTLE, NOTE, TERMS = (" ".join(VOCABULARY[start : start + 30]) + "." for start in range(0, 400, 100))


def are_two(blocks, other_blocks, titles=(None, None)):
    labels = [
        label_of("", "\n\n".join(text), [title], True)
        for text, title in zip((blocks, other_blocks), titles, strict=True)
    ]
    return open_differently(*(part for one in labels for part in ([one.lead, *one.later_leads], one.paragraphs)))


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (["# Kettle", KETTLE, TERMS], True),
        (["Kettle", "In stock", KETTLE, TERMS], True),
        (["# LAMP!", KETTLE, TERMS], False),
        (["# A new title", LAMP, TERMS], False),
        (["# A new title", "## And a subtitle", "By Ann Lee", LAMP, TERMS], False),
        (["# A new title", NOTE, LAMP, TERMS], False),
        (["# A new title", f"Berlin: {LAMP}", TERMS], False),
    ],
)
def test_both_the_headline_and_the_lead_have_to_differ(blocks, expected):
    assert are_two(["# Lamp", LAMP, TERMS], blocks) == expected


@pytest.mark.parametrize(
    "other", ["Gives a slice in mutable chunks.", "Empties a queue.", "```\nstruct Drain;\n```", "v1.2"]
)
def test_a_short_description_or_none_above_a_long_shared_part(other):
    shared = ["## Methods", TERMS, NOTE]
    assert are_two(["# Struct Chunks", "Gives a slice in chunks.", *shared], ["# Struct Drain", other, *shared])


def test_a_headline_below_a_long_shared_part_is_found_by_the_title():
    above = ["# The shop", *[TERMS, NOTE] * 20]
    texts = [*above, "## Lamp", LAMP], [*above, "## Kettle", KETTLE]
    assert are_two(*texts, titles=("Lamp | The shop", "Kettle | The shop"))
    assert not are_two(*texts, titles=("The shop", "The shop"))
