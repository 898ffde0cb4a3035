import tomllib

import pytest

from crawler_lib.errors import InputError
from crawler_lib.picker.rule_file import save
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
    save(path, RULE, LOGIN, "http://a.test/shop/1")
    settings, after = resolve({}, path, {}, {}), path.read_text()
    assert settings.rule_for("http://a.test/shop/1") == RULE and settings.access["https://a.test"].login == "/in"
    assert [one for one in settings.rules if one != RULE] == [one for one in earlier.rules if one.url != RULE.url]
    assert (settings.max_depth, settings.hosts) == (earlier.max_depth, earlier.hosts)
    assert all(line[line.index("#") :] in after for line in before.splitlines() if "#" in line)
    save(path, RULE, LOGIN, "http://a.test/shop/1")
    assert path.read_text() == after


def test_a_file_from_windows_keeps_its_line_ends(tmp_path):
    (path := tmp_path / "crawl.toml").write_bytes("# Größe\r\n".encode("utf-16"))
    save(path, RULE, {}, None)
    assert path.read_bytes().startswith("# Größe\r\n".encode()) and tomllib.loads(path.read_text())["rules"]


def test_a_file_that_was_broken_meanwhile_is_left_alone(tmp_path):
    (path := tmp_path / "crawl.toml").write_text("[[rules")
    with pytest.raises(InputError, match="no longer a valid"):
        save(path, RULE, {}, None)
    assert path.read_text() == "[[rules"
