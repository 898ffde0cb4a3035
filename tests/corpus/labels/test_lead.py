"""Which texts open so differently that they are two documents."""

import pytest

from crawler_lib.corpus.labels.label import label_of
from crawler_lib.corpus.labels.lead import open_differently
from tests.support.planted import VOCABULARY

LAMP, KETTLE, NOTE, TERMS = (" ".join(VOCABULARY[start : start + 30]) + "." for start in range(0, 400, 100))


@pytest.mark.parametrize(
    ("blocks", "are_two"),
    [
        (["# Kettle", KETTLE, TERMS], True),
        (["Kettle", "In stock", KETTLE, TERMS], True),
        (["# LAMP!", KETTLE, TERMS], False),
        (["# A new title", LAMP, TERMS], False),
        (["# A new title", NOTE, LAMP, TERMS], False),
        (["# A new title", f"Berlin: {LAMP}", TERMS], False),
    ],
)
def test_both_the_headline_and_the_lead_have_to_differ(blocks, are_two):
    one, other = (label_of("", "\n\n".join(text), [None], True) for text in (["# Lamp", LAMP, TERMS], blocks))
    assert open_differently(one.lead, one.paragraphs, other.lead, other.paragraphs) == are_two
