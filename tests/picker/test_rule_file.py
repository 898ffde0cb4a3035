import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.errors import InputError
from crawler_lib.picker.rule_file import Edit, edited, save
from crawler_lib.settings.access import Access
from crawler_lib.settings.sections import SiteRule
from crawler_lib.settings.sources import resolve

RULE = SiteRule(url="a.test/shop/*", text="main", fields={"price": ".price", 'a "b"': {"css": "img", "image": True}})
LOGIN = {"https://a.test": Access(login="/in", form={"user": "ann", "pw": "${LAKECRAWL_SECRET_A}"})}
FILES = {
    "empty": "",
    "only settings": "# Ours\nmax_depth = 3  # shallow",
    "wider rule": '# Ours\n[[rules]]\nurl = "a.test"  # all\ntext = "p"\n\n# Slow\n[hosts."a.test"]\ndelay_s = 2\n',
    "one pair of brackets": '# Ours\n[rules]\nurl = "b.test"  # other\ntext = "body"\n',
    "no last line feed": '[[rules]]\nurl = "b.test"',
    "inline": 'rules = [{ url = "b.test", text = "body" }]  # Ours\n',
    "same rule": '[[rules]]\nurl = "a.test/shop/*"  # Ours\navoid = "nav"\n'
    'fields.price = ".price"  # net\nfields.old = "b"\n',
    "with a table of fields": '[[rules]]\nurl = "a.test/shop/*"\n[rules.fields]\nprice = ".price"  # Ours\n',
    "other access": '[access."https://a.test"]  # Ours\nheaders = { X-Team = "docs" }\n\n[[rules]]\nurl = "b.test"\n',
}


@pytest.mark.parametrize("name", FILES)
def test_saving_keeps_comments_and_other_rules(tmp_path, name):
    (path := tmp_path / "crawl.toml").write_text(before := FILES[name])
    earlier = resolve({}, path, {}, {})
    save(
        path,
        Edit(RULE, LOGIN, next((one for one in earlier.rules if one.url == RULE.url), None)),
        "http://a.test/shop/1",
    )
    settings, after = resolve({}, path, {}, {}), path.read_text()
    assert settings.rule_for("http://a.test/shop/1") == RULE and settings.access["https://a.test"].login == "/in"
    assert [one for one in settings.rules if one != RULE] == [one for one in earlier.rules if one.url != RULE.url]
    assert (settings.max_depth, settings.hosts) == (earlier.max_depth, earlier.hosts)
    assert all(line[line.index("#") :] in after for line in before.splitlines() if "#" in line)
    save(path, Edit(RULE, LOGIN), "http://a.test/shop/1")
    assert path.read_text() == after


def test_a_file_from_windows_keeps_its_line_ends(tmp_path):
    (path := tmp_path / "crawl.toml").write_bytes("# Größe\r\n".encode("utf-16"))
    save(path, Edit(RULE), None)
    assert path.read_bytes().startswith("# Größe\r\n".encode()) and tomllib.loads(path.read_text())["rules"]


def test_a_file_that_was_broken_meanwhile_is_left_alone(tmp_path):
    (path := tmp_path / "crawl.toml").write_text("[[rules")
    with pytest.raises(InputError, match="no longer a valid"):
        save(path, Edit(RULE), None)
    assert path.read_text() == "[[rules"


@given(
    st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from(["p", {"css": "img", "image": True}])), max_size=4)
)
def test_a_rule_can_be_saved_again_and_again(all_fields):
    text, rule = "", None
    for fields in all_fields:
        before, rule = rule, SiteRule(url="a.test", fields=fields)
        text = edited(text, Edit(rule, LOGIN, before))
        stored = [SiteRule(**one) for one in tomllib.loads(text).get("rules", [])]
        assert stored == ([] if before and before.fields and not fields else [rule])


def test_a_rule_that_the_user_has_not_seen_is_added_to():
    text = edited(FILES["same rule"], Edit(SiteRule(url=RULE.url, text="main")))
    assert tomllib.loads(text)["rules"] == [tomllib.loads(FILES["same rule"])["rules"][0] | {"text": "main"}]


def test_a_rule_hides_no_narrower_one_and_takes_no_others_comment():
    text = '# Products\n[[rules]]\nurl = "a.test/shop/*"\ntext = "main"\n\n# Slow\n[hosts."a.test"]\ndelay_s = 2\n'
    for pattern in ("a.test/*", "a.test/shop/sale/*"):
        text = edited(text, Edit(SiteRule(url=pattern, avoid="nav a")), "http://a.test/shop/sale/1")
    assert [one["url"] for one in tomllib.loads(text)["rules"]] == ["a.test/shop/sale/*", "a.test/shop/*", "a.test/*"]
    assert '# Products\n[[rules]]\nurl = "a.test/shop/*"' in text and "# Slow\n[hosts" in text


def test_what_was_written_by_hand_meanwhile_stays():
    shown = SiteRule(url="a.test/*", text="main", fields={"old": "b"})
    by_hand = '[[rules]]\nurl = "a.test/*"\ntext = "article"\navoid = "nav a"\nfields.old = "b"\nfields.sku = ".sku"\n'
    made = SiteRule(url="a.test/*", text="main", fields={"price": ".price"})
    (rule,) = tomllib.loads(edited(by_hand, Edit(made, rule_before=shown)))["rules"]
    assert rule == {
        "url": "a.test/*",
        "text": "article",
        "avoid": "nav a",
        "fields": {"sku": ".sku", "price": ".price"},
    }
    clash = Edit(SiteRule(url="a.test/*", text="div"), rule_before=shown)
    with pytest.raises(InputError, match="another value for text"):
        edited(by_hand, clash)
    assert tomllib.loads(edited(by_hand, clash._replace(overrides=True)))["rules"][0]["text"] == "div"


def test_a_login_is_redone_with_its_other_fields_and_removed_without_its_headers():
    text = '[access."https://a.test"]\nlogin = "/old"\nform = { user = "bo", team = "docs" }\nheaders = { X-A = "b" }\n'
    text = edited(text, Edit(None, LOGIN))
    assert tomllib.loads(text)["access"]["https://a.test"]["form"] == LOGIN["https://a.test"].form | {"team": "docs"}
    assert tomllib.loads(edited(text, Edit(None, {}, None, LOGIN)))["access"] == {
        "https://a.test": {"headers": {"X-A": "b"}}
    }
    assert not tomllib.loads(edited(edited("", Edit(None, LOGIN)), Edit(None, {}, None, LOGIN))).get("access")
