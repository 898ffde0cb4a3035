"""A page's headline, description, author, date and licence."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib import CrawlError, extract_page
from crawler_lib.extract.dates import day_of
from tests.support.pages import prose

BODY = "".join(f"<p>{paragraph}</p>" for paragraph in prose("facts", 3))
BY_SA = '<a href="https://creativecommons.org/licenses/by-sa/4.0/">CC BY-SA 4.0</a>'
DATED = '<meta property="article:published_time" content="2024-05-17T23:30:00-07:00">'


def page(head="", below="", footer="", title="The tide turns | Harbour News", heading="The tide turns", url=None):
    main = f"<main><h1>{heading}</h1>{below}{BODY}</main>"
    return extract_page(f"<title>{title}</title>{head}<body>{main}<footer>{footer}</footer>", url)


def linked(thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def test_a_page_that_says_nothing_has_no_facts():
    found = page(footer="© 2019 Harbour News. Last updated on 3 May 2021.")
    assert (found.title, found.headline) == ("The tide turns | Harbour News", "The tide turns")
    assert (found.description, found.author, found.published_on, found.license) == (None,) * 4
    assert found.text.startswith("# The tide turns\n\n")
    assert extract_page("").text is None
    with pytest.raises(CrawlError, match="not a format"):
        extract_page("", format="pdf")


def test_the_headline_is_neither_the_site_nor_a_slogan():
    assert page(heading="Harbour News").headline == "The tide turns"
    assert (
        page(title="Boats for hire by the day | Harbour", heading="Live a little").headline
        == "Boats for hire by the day"
    )


def test_linked_data_with_references():
    article = {"@type": "NewsArticle", "author": [{"@id": "#ann"}, "Bo Kim"], "datePublished": "2023-02-01"}
    article |= {"description": "Fish &amp; tides", "license": "https://creativecommons.org/publicdomain/zero/1.0/"}
    found = page(linked({"@graph": [{"@type": "Person", "@id": "#ann", "name": "Ann Lee"}, article]}))
    assert (found.author, found.published_on, found.license) == ("Ann Lee, Bo Kim", date(2023, 2, 1), "CC0-1.0")
    assert found.description == "Fish & tides"


@pytest.mark.parametrize(
    ("below", "author", "day"),
    [
        ("<p>By Ann Lee | May 17, 2024</p>", "Ann Lee", date(2024, 5, 17)),
        ("<p>Von Ann Lee am 17. Mai 2024</p>", "Ann Lee", date(2024, 5, 17)),
        (
            '<div><a href="/author/ann">Ann Lee</a> <time datetime="2024-05-17">Friday</time></div>',
            "Ann Lee",
            date(2024, 5, 17),
        ),
        ("<p>Updated on 17 May 2024</p>", None, None),
        ("<p>03/04/2024</p>", None, None),
        ("<p>17 May 2999</p>", None, None),
        ("<p>By the end of the day all boats were in.</p>", None, None),
    ],
)
def test_a_byline(below, author, day):
    found = page(below=below)
    assert (found.author, found.published_on) == (author, day)


def test_a_date_is_the_pages_own_day_and_a_product_has_none():
    assert page(DATED).published_on == date(2024, 5, 17)
    assert page(url="https://a.test/2020/01/31/tide").published_on == date(2020, 1, 31)
    assert page(DATED + linked({"@type": "Product"})).published_on is None


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        (
            {"head": '<link rel="license" href="//creativecommons.org/licenses/by-nd-nc/1.0/deed.de">'},
            "CC-BY-NC-ND-1.0",
        ),
        ({"head": '<meta name="dc.rights" content="Creative Commons Attribution 4.0 International">'}, "CC-BY-4.0"),
        ({"footer": f"Text is available under {BY_SA}."}, "CC-BY-SA-4.0"),
        ({"footer": f"Except for photos, this site is licensed under {BY_SA}."}, "CC-BY-SA-4.0"),
        ({"footer": "<p>All content here is licensed under CC BY-NC 3.0.</p>"}, "CC-BY-NC-3.0"),
        ({"footer": f"Icons by Bo Kim, {BY_SA}"}, None),
        ({"footer": f"Map data © OpenStreetMap contributors, {BY_SA}"}, None),
        ({"footer": f"The music in this post is licensed under {BY_SA}"}, None),
        ({"below": f"<figure><img src=a.jpg><figcaption>Bo Kim, {BY_SA}</figcaption></figure>"}, None),
        ({"below": f"<p>Many museums now put their catalogues under {BY_SA}, which lets anyone copy them.</p>"}, None),
        ({"head": linked({"@type": "ImageObject", "license": "https://creativecommons.org/licenses/by/2.0/"})}, None),
        ({"head": '<link rel="license" href="/terms">'}, None),
    ],
)
def test_the_licence_is_that_of_the_text(parts, name):
    assert page(**parts).license == name


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["Article", "WebPage", "2024-13-45", "Ann", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from("@type @graph @id author name license datePublished mainEntity articleBody".split()), inner
        )
    ),
    max_leaves=12,
)


@given(JSON)
def test_any_linked_data_is_borne(thing):
    assert page(linked(thing)).headline == "The tide turns"


@given(
    st.dates(date(1900, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%Y-%m-%dT08:00", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y", "%Y%m%d"]),
)
def test_a_written_day_is_read_back(day, form):
    assert day_of(day.strftime(form)) == day
