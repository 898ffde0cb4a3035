import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.errors import InputError
from crawler_lib.picker.rule_file import save, with_rule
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
    save(path, RULE, LOGIN, "http://a.test/shop/1", True)
    settings, after = resolve({}, path, {}, {}), path.read_text()
    assert settings.rule_for("http://a.test/shop/1") == RULE and settings.access["https://a.test"].login == "/in"
    assert [one for one in settings.rules if one != RULE] == [one for one in earlier.rules if one.url != RULE.url]
    assert (settings.max_depth, settings.hosts) == (earlier.max_depth, earlier.hosts)
    assert all(line[line.index("#") :] in after for line in before.splitlines() if "#" in line)
    save(path, RULE, LOGIN, "http://a.test/shop/1", True)
    assert path.read_text() == after


def test_a_file_from_windows_keeps_its_line_ends(tmp_path):
    (path := tmp_path / "crawl.toml").write_bytes("# Größe\r\n".encode("utf-16"))
    save(path, RULE, {}, None, True)
    assert path.read_bytes().startswith("# Größe\r\n".encode()) and tomllib.loads(path.read_text())["rules"]


def test_a_file_that_was_broken_meanwhile_is_left_alone(tmp_path):
    (path := tmp_path / "crawl.toml").write_text("[[rules")
    with pytest.raises(InputError, match="no longer a valid"):
        save(path, RULE, {}, None, True)
    assert path.read_text() == "[[rules"


@given(
    st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from(["p", {"css": "img", "image": True}])), max_size=4)
)
def test_a_rule_can_be_saved_again_and_again(all_fields):
    text = ""
    for fields in all_fields:
        text = with_rule(text, rule := SiteRule(url="a.test", fields=fields), LOGIN, None, True)
        assert [SiteRule(**one) for one in tomllib.loads(text)["rules"]] == [rule]


def test_a_rule_that_the_user_has_not_seen_is_added_to():
    text = with_rule(FILES["same rule"], SiteRule(url=RULE.url, text="main"), {}, None, False)
    assert tomllib.loads(text)["rules"] == [tomllib.loads(FILES["same rule"])["rules"][0] | {"text": "main"}]
