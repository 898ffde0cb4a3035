"""The picker's routes, and the copy of a page that it shows. tests/services/test_picker.py has the browser."""

import threading
import tomllib

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.html.parsing import parse_html
from crawler_lib.picker.server import PickerServer
from crawler_lib.picker.session import Session
from crawler_lib.picker.shown_page import elements_of, shown_html
from crawler_lib.settings.model import Settings
from tests.support.pages import frame, prose

PARTS = [
    "<script src=//far></script>", "<img src=//far onerror=far() srcset=//far>", "<link rel=preconnect href=//far>",
    "<a href=//far ping=//far>", "<form action=//far>",
    "<meta http-equiv=refresh content=0;//far>", "<base href=//far>",
    "<iframe src=//far></iframe>",
    "<video poster=//far>", "<p style='background:url(//far)'>", "<svg>", "<math><mtext>",
    "<use href=//far />", "<style>@import '//far'; b{background:URL( \"//far\" )}</style>", "<noscript>", "<table>",
    "<body background=//far>", "</form>", "<mglyph>", "<template>", "<p data-pick-kept>",
]  # fmt: skip


@given(st.lists(st.sampled_from(PARTS), max_size=8))
def test_the_shown_page_has_no_script_and_no_address(parts):
    shown = shown_html("".join(parts), "http://a.test/", lambda *_: None, "")
    tree = parse_html(shown)
    assert not tree.css("script, link, meta, iframe, base, [data-pick-kept]")
    assert "far" not in str([node.attributes for node in elements_of(tree)] + [one.text() for one in tree.css("style")])


@pytest.fixture
def picker(tmp_path):
    form = "<form><label>Word<input type=password name=pw value=hunter2></label></form>"
    content = f"<p>{prose('a')[0]}</p><img src=/a.png>{form}"
    (tmp_path / "page.html").write_bytes(frame(content, "/next"))
    session = Session(Settings(), tmp_path / "crawl.toml")
    session.load(str(tmp_path / "page.html"), "http://a.localhost/shop/1")
    server = PickerServer(session)
    threading.Thread(target=server.run, daemon=True).start()
    yield server
    server.stop()


def test_every_route_needs_its_secret(picker):
    origin, view = f"http://{picker.authority}", picker.session.page()["view"]
    assert requests.get(picker.url).ok and requests.post(f"{picker.url}page", json={}).ok
    assert picker.token not in requests.get(origin + view).text
    refused = [
        *(requests.get(origin + path) for path in ("/", "/picker.js", "/view/x/", f"{view}../", f"{view}assets/0")),
        requests.get(picker.url, headers={"Host": "rebound.test"}),
        requests.get(f"{picker.url}done"),
        requests.post(f"{origin}{view}done", json={}),
        requests.post(f"{picker.url}done", data="{}"),
    ]
    assert {reply.status_code for reply in refused} == {403}


@pytest.mark.parametrize(
    ("tag", "offers"),
    [
        ("p", ("text", "drop", "field")),
        ("a", ("follow", "avoid", "address", "field", "drop")),
        ("img", ("image", "download")),
        ("input", ("login",)),
    ],
)
def test_a_click_offers_only_what_suits(picker, tag, offers):
    loaded = picker.session.loaded
    choice = picker.session.choose(loaded.number_of[loaded.parsed.tree.css_first(tag).mem_id])
    assert choice["offers"] == offers and "hunter2" not in str(choice)


def test_what_is_kept_follows_the_rule(picker):
    def kept(**rule):
        result = picker.session.preview({"url": "b.test", **rule}, {})
        assert any("does not cover" in warning for warning in result["warnings"])
        return [picker.session.loaded.elements[number].tag for number in result["kept"]]

    assert "p" in kept() and not {"a", "footer"} & set(kept())
    assert kept(text="footer") == ["footer"]


def test_a_rule_that_was_made_here_can_be_widened_and_emptied(picker, tmp_path):
    def patterns_after(**rule):
        picker.session.save(rule, {})
        return [one["url"] for one in tomllib.loads((tmp_path / "crawl.toml").read_text()).get("rules", [])]

    assert patterns_after(url="a.localhost/shop/*", text="p") == ["a.localhost/shop/*"]
    assert patterns_after(url="a.localhost/*", text="p") == ["a.localhost/*"]
    assert patterns_after(url="b.localhost/*", text="p") == ["a.localhost/*", "b.localhost/*"]
    assert patterns_after(url="b.localhost/*") == ["a.localhost/*"]
