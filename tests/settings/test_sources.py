import re

import pytest

from crawler_lib import CrawlError
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sources import from_assignments, resolve
from tests.support.crawls import PROJECT


def test_flags_beat_environment_beats_file_beats_stored(tmp_path):
    (tmp_path / "c.toml").write_text("max_depth = 2\nmax_pages = 2\ntimeout_s = 2")
    stored = {"max_depth": 1, "max_pages": 1, "timeout_s": 1, "delay_s": 1.5}
    environment = {"LAKECRAWL_MAX_DEPTH": "3", "LAKECRAWL_MAX_PAGES": "3", "LAKECRAWL_JARS": "x"}
    settings = resolve(stored, tmp_path / "c.toml", environment, {"max_depth": 4})
    assert (settings.max_depth, settings.max_pages, settings.timeout_s, settings.delay_s) == (4, 3, 2, 1.5)


def test_a_file_replaces_the_stored_access_whole(tmp_path):
    (tmp_path / "c.toml").write_text('[access."https://a.test"]\nheaders = { X-New = "1" }')
    settings = resolve({"access": {"https://a.test": {"headers": {"X-Old": "1"}}}}, tmp_path / "c.toml", {}, {})
    assert settings.access["https://a.test"].headers == {"X-New": "1"}


def test_assignments():
    given = from_assignments(
        ['hosts."A.test".delay_s=0.2', "hosts.b.test.max_pages=3", "block=x.test,*.y.test", "max_pages=none"]
    )
    settings = resolve({"max_pages": 5, "hosts": {"b.test": {"timeout_s": 9}}}, None, {}, given)
    assert (settings.for_host("a.test"), settings.for_host("b.test")) == ((0.2, 30, None), (1, 9, 3))
    assert (settings.block, settings.max_pages) == (("x.test", "y.test"), None)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_with_a_path_beside_it(tmp_path, codec):
    (tmp_path / "c.toml").write_bytes('# é\r\nblock_file = "deny.txt"\r\n'.encode(codec))
    assert resolve({}, tmp_path / "c.toml", {}, {}).block_file == str(tmp_path / "deny.txt")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"max_dept": 1}, "Unknown setting max_dept in the options given. Did you mean max_depth?"),
        ({"max_depth": -1}, "Bad value for max_depth (-1)"),
        ({"max_depth": True}, "give a number"),
        ({"timeout_s": "nan"}, "Bad value for timeout_s"),
        ({"scope": "site"}, "'host', 'domain' or 'web'"),
        ({"network": "lan"}, "such as 10.0.0.0/8"),
        ({"contact": "a@b.test\r\nX: y"}, "e-mail address"),
        ({"name_servers": "dns.test"}, "Bad value for name_servers"),
        ({"hosts": {"a.test": {"dealy_s": 1}}}, "takes delay_s"),
        ({"block": ["https://a.test/x"]}, "without scheme"),
        ({"delay_s": 0.5}, "refused on the public network"),
        ({"delay_s": 0.5, "network": "0.0.0.0/0"}, "refused on the public network"),
    ],
)
def test_mistakes_get_one_clear_message(given, message):
    with pytest.raises(CrawlError, match=re.escape(message)):
        resolve({}, None, {}, given)


def test_a_typo_in_the_environment_is_reported():
    with pytest.raises(CrawlError, match="max_dept in the environment"):
        resolve({}, None, {"LAKECRAWL_MAX_DEPT": "3"}, {})


def test_the_example_shows_the_defaults_and_the_docs_name_every_setting():
    example = PROJECT / "conf" / "crawl.example.toml"
    assert resolve({}, example, {}, {}) == Settings()
    for name in Settings.model_fields.keys() - {"forgotten"}:
        assert name in example.read_text()
        assert f"| `{name}` |" in (PROJECT / "docs" / "settings.md").read_text()


def test_spark_submit_gets_the_same_profile_as_run():
    assert (PROJECT / "conf" / "local.properties").samefile(PROJECT / "crawler_lib" / "tables" / "local.properties")


@pytest.mark.parametrize(
    "proxy", ["http://ann:hunter2@proxy.test:3128", "socks5://ann:hunter2@proxy.test", "https://proxy.test"]
)
def test_a_proxy_is_http_and_its_password_is_never_shown(proxy):
    with pytest.raises(CrawlError, match="Bad value for proxy") as refusal:
        resolve({}, None, {}, {"proxy": proxy})
    assert "hunter2" not in str(refusal.value)
