"""What counts as a change of a page, and how much."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.change import change_between, sketch_of
from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Page, Prior
from crawler_lib.settings.model import Settings
from tests.support.pages import GOOD, frame, prose, text_about


def change(old, new, gap="\n"):
    return change_between(*(sketch_of(f"{GOOD}\n{line}\n{GOOD}".replace("\n", gap)) for line in (old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Last modified: 2026-05-01T10:00:07Z", "Last modified: 2026-11-30T23:59:00Z"),
        ("*Updated Friday, May 1, 2026 at 9:05 am*", "*Updated Saturday, November 21, 2026 at 11:40 pm*"),
        ("Views: 17", "Views: 1,018"),
        ("Stand: 01.05.2026, 10:00 Uhr", "Stand: 2.6.2026, 9:15 Uhr"),
        ("By Ann, 5 minutes ago, 1,204 views", "By Ann, 2 hours ago, 1,377 views"),
        ("By Ann, 59 minutes ago", "By Ann, an hour ago"),
        ("Last updated yesterday", "Last updated 3 days ago"),
        ("Page generated in 0.031 seconds", "Page generated in 0.2 seconds"),
        ("Advertisement\nBuy our boots today!", "Advertisement\nFly to the sun for less."),
        ("Sponsored: the best rope", "Sponsored by Acme Anchors"),
    ],
)
def test_a_timestamp_or_an_advert_is_no_change(old, new):
    assert change(old, new) == change(old, new, "\n\n") == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("It costs $10.", "It costs $12."),
        ("The hearing is on 12 March 2027 at 09:30.", "The hearing is on 28 April 2028 at 14:00."),
        ("Friday, May 1, 2026 at 9:05 am", "Saturday, November 21, 2026 at 11:40 pm"),
        ("Dilute it 1:10.", "Dilute it 1:50."),
        ("It gives 3 mW.", "It gives 3 MW."),
        ("Updated dose: 1:10", "Updated dose: 1:50"),
        ("The museum had 900 visitors in May.", "The museum had 1,900 visitors in May."),
        ("On 2026-05-01 it cost $1.50, +5%.", "On 2026-05-01 it cost $150, -5%."),
        ("At 10:30 it was decided.", "At 10:30 it was declined."),
        ("Call 2025550100.", "Call 2025550199."),
        ("She holds 500 shares.", "She holds 900 shares."),
        ("Version 1.2.3 is out.", "Version 1.2.4 is out."),
        ("It opened in 1907.", "It opened in 1908."),
        ("On 1 May 2026 it was safe.", "On 1 May 2026 it was unsafe."),
        ("Updated the pump and the gates.", "Updated the pump alone."),
        ("Ad hoc repairs were made.", "Ad hoc repairs were refused."),
    ],
)
def test_a_small_edit_is_a_small_change(old, new):
    assert 0 < change(old, new) < 0.5


def test_the_more_changes_the_more_it_counts():
    old, other = prose("old", 20), prose("other", 20)
    amounts = [change_between(*(sketch_of("\n".join(t)) for t in (old, other[:n] + old[n:]))) for n in (1, 10, 20)]
    assert amounts[0] < 0.3 < amounts[1] < 0.9 < amounts[2]


@given(st.text(), st.text())
def test_a_change_is_a_share_and_the_same_both_ways(old, new):
    these, those = sketch_of(old), sketch_of(new)
    assert 0 <= change_between(these, those) == change_between(those, these) <= 1 and change_between(these, these) == 0


def reread(old, new, before=None, after=None, **prior):
    def stored(paragraphs):
        body = frame("<h2>Tides</h2>" + "".join(f"<p>{words}</p>" for words in paragraphs))
        return Page("http://a.test/", "a.test", "page", 0, 0, 1, 2, body=body)

    first = read_page(stored(old), Settings(**before or {})).document
    known = Prior(first.text_hash, first.parser, first.sketch)._replace(**prior)
    document, text = read_page(replace(stored(new), prior=known), Settings(**after or before or {}))
    return document.change, document.text_hash == first.text_hash, text is not None


def test_the_text_is_that_of_the_newest_body_also_where_that_is_no_change():
    assert reread([GOOD, "By Ann, 10 views"], [GOOD, "By Ann, 11 views"]) == (0, False, True)
    assert reread([GOOD], [GOOD]) == (0, True, False)


def test_the_same_text_is_no_change_whichever_release_made_its_sketch():
    assert reread([GOOD], [GOOD], sketch=b"an older" + sketch_of("", "[]", "[]")[8:])[0] == 0


def test_a_new_extractor_is_no_change_and_hides_none():
    markdown, text = {"extractor": "trafilatura"}, prose("a", 12)
    assert reread(text, text, {"text_format": "plain"}, markdown) == (0, False, True)
    assert reread(text, [*text, text_about("more")], after=markdown)[0] > 0
    gone = "quick-markdown/0"
    assert reread(text, text[1:], parser=gone)[0] == 0 < reread(text, prose("b"), parser=gone)[0]


@pytest.mark.parametrize("rules", [[], [{"url": "a.test", "text": "article"}]])
def test_another_format_is_no_change_and_hides_none(rules):
    plain, markdown = ({"text_format": name, "rules": rules} for name in ("plain", "markdown"))
    text = prose("a", 12)
    assert reread(text, text, plain, markdown)[0] == reread(text, text, markdown, plain)[0] == 0
    assert reread(text, [*text, "It has closed for good."], plain, markdown)[0] > 0


def test_a_field_that_changes_is_a_change_but_a_new_field_is_none():
    rule = {"rules": [{"url": "a.test", "text": "h2", "fields": {"price": "p"}}]}
    assert reread(["$1"], ["$2"], rule)[0] > 0
    assert reread(["$1"], ["$2"], {"rules": [{"url": "a.test", "text": "h2"}]}, rule)[0] == 0
