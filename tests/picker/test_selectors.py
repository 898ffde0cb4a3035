import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.html.parsing import parse_html
from crawler_lib.picker.selectors import selectors_for
from crawler_lib.picker.shown_page import elements_of

PAGE = """<body class="post-123 single"><h1>Blue teapot</h1>
<nav class="css-1x2y3z menu"><a class="link active" href=/a>Home</a><a class="link" href=/b>Shop</a></nav>
<div id="ember412" class="sc-bdVaJa mt-4 flex"><span class="text-lg price">12 euros</span></div>
<div class="related"><span class="cost">3 euros</span></div><div class="offer"><span class="cost">4 euros</span></div>
<div class="Product_details__x8Kq2">Details</div><section id="blue-teapot" class="story"><p>One</p><p>Two</p></section>
<ul><li class="tag">Tea</li><li class="tag">Pots</li></ul>
<a rel="next" class="btn" href=/2>Next</a><b class=jsx-42 itemprop=sku>T1</b>"""


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Blue teapot", "h1"),
        ("12 euros", "span.price"),
        ("4 euros", "div.offer span.cost"),
        ("Details", "div[class*=Product_details__]"),
        ("Two", "section.story > p:nth-of-type(2)"),
        ("Pots", "li.tag"),
        ("Home", "a.link"),
        ("Next", "a[rel~=next]"),
        ("T1", "b[itemprop=sku]"),
    ],
)
def test_the_first_suggestion(words, expected):
    tree = parse_html(PAGE)
    found = selectors_for(tree, [node for node in elements_of(tree) if node.text() == words][-1])
    assert (found.like if found.prefers_like else found.one) == expected


TAGS = [
    "<div>",
    "</div>",
    "<p class='a b'>",
    "<p class=note>",
    "<a href=x id=go>",
    "</a>",
    "<o:p>",
    "<i class='x:y 1'>",
    "<main>",
    "t",
]


@given(st.lists(st.sampled_from(TAGS), max_size=15))
def test_one_matches_only_its_element_and_like_matches_it_too(tags):
    tree = parse_html("".join(tags))
    for node in tree.css("body, body *"):
        one, like, _ = selectors_for(tree, node)
        assert {match.mem_id for match in tree.css(one)} == {node.mem_id}
        assert node.mem_id in {match.mem_id for match in tree.css(like)}
