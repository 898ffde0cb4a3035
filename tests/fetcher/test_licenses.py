"""RSL licences, from the requests to the page's opt-outs."""

import pytest

from crawler_lib.extract.document import read_page
from crawler_lib.settings.model import Settings
from crawler_lib.web.consent import TDM_PATH
from crawler_lib.web.rsl import PERMITS, license_rules, license_signal
from tests.support.pages import page
from tests.support.server import Answer, redirect
from tests.support.slots import fetch

TYPE = "application/rsl+xml"


def license_of(*contents):
    parts = "".join(f'<content url="{path}"><license>{terms}</license></content>' for path, terms in contents)
    return f'<rsl xmlns="https://rslstandard.org/rsl">{parts}</rsl>'


REFUSAL = '<prohibits type="usage">ai-train</prohibits>'


def refusals(result):
    pages = [one for one in result.pages if one.kind == "page" and one.body]
    return {
        one.url.rpartition("/")[2]: [signal.source for signal in read_page(one, Settings()).document.opt_outs]
        for one in pages
    }


@pytest.mark.parametrize("source", ["robots.txt", "header", "link", "script"])
def test_a_licence_counts_wherever_it_is_named(web, source):
    site, terms = web.site("a"), license_of(("/", ""), ("/b", REFUSAL))
    site.robots(f"License: {site.url('/terms.xml')}" if source == "robots.txt" else "")
    site.routes["/terms.xml"] = Answer(terms.encode(), headers={"Content-Type": TYPE})
    head = {
        "link": f'<link rel=license type="{TYPE}" href=/terms.xml>',
        "script": f'<script type="{TYPE}">{terms}</script>',
    }
    headers = {"Link": f'</terms.xml>; rel="license"; type="{TYPE}"'} if source == "header" else {}
    site.fallback = Answer(page("a", head=head.get(source, "")), headers=headers)
    assert refusals(fetch([site.url("/a"), site.url("/b")])) == {"a": [], "b": [source]}
    assert site.targets.count("/terms.xml") == (source != "script")


@pytest.mark.parametrize(
    ("terms", "refuses"),
    [
        ('<permits type="usage">ai-train</permits><payment type="attribution"/>', False),
        ('<permits type="usage">all</permits><prohibits type="usage">ai-input</prohibits>', False),
        ('<permits type="usage">search</permits>', True),
        ('<permits type="usage">ai-train</permits><payment type="subscription"/>', True),
        ('<permits type="usage">all</permits><prohibits type="usage">search ai-all</prohibits>', True),
    ],
)
def test_only_free_training_is_consent(terms, refuses):
    signal = license_signal("link", license_rules(license_of(("/", terms)).encode()), "/a")
    assert (signal.value != PERMITS) == refuses


def test_a_tdmrep_that_moved_to_another_host_still_reserves(web):
    site, www = web.site("a"), web.site("www.a.localhost")
    site.page("/a")
    site.routes[TDM_PATH] = redirect(301, www.url(TDM_PATH))
    www.routes[TDM_PATH] = Answer(b'[{"location": "/", "tdm-reservation": 1}]')
    assert refusals(fetch([site.url("/a"), www.url("/gone")])) == {"a": ["tdmrep.json"]}
