import re
import time
from fnmatch import fnmatchcase
from urllib.parse import quote

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from crawler_lib.errors import InputError
from crawler_lib.settings.patterns import first_match
from crawler_lib.settings.sources import resolve
from crawler_lib.web.aim import folder_of, is_in_folders
from crawler_lib.web.urls import normalize_url


def excluded(*patterns):
    return resolve({}, None, {}, {"exclude": patterns}).exclude


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("*/print/*", "https://a.test/print/1", True),
        ("*/print/*", "https://a.test/docs/print/1", False),
        ("a.test", "http://a.test:8080/x", True),
        ("a.test:8080/*", "http://a.test/x", False),
        ("https://a.test/p?id=1+2*", "http://a.test/p?id=1+23", True),
        ("a.test/Köln*", "http://a.test/K%C3%B6ln_Hbf", True),
        ("*/index.*", "http://a.test/index.php", True),
        ("*/caf%c3%a9", "http://a.test/caf%C3%A9", True),
        ("*/%7eann/*", "http://a.test/~ann/a", True),
    ],
)
def test_what_a_pattern_matches(pattern, url, matches):
    assert bool(first_match(excluded(pattern), url)) == matches


@pytest.mark.parametrize(
    "pattern", [".*/blog/.*", r"a\.test/x", "^https://a.test", "a.test/(en|de)/*", "a.test/[0-9]+", "a.test/p/.+"]
)
def test_a_regular_expression_is_named_as_one(pattern):
    with pytest.raises(InputError, match="looks like a regular expression"):
        excluded(pattern)


@pytest.mark.parametrize(("pattern", "fix"), [("/blog/*", r"write \*/blog/\*"), ("*.pdf", r"write \*/\*\.pdf")])
def test_a_pattern_without_a_host_is_told_its_fix(pattern, fix):
    with pytest.raises(InputError, match=fix):
        excluded(pattern)


@given(st.text("ab*/", max_size=8), st.text("ab/", max_size=10))
def test_a_path_matches_as_a_glob_does(pattern, path):
    assert bool(first_match((f"*.test/{pattern}",), f"http://a.test/{path}")) == fnmatchcase(path, pattern)


def test_many_stars_take_no_long_time():
    started = time.process_time()
    assert first_match(("a.test/" + "*a" * 30 + "b",), "http://a.test/" + "a" * 2000) is None
    assert time.process_time() - started < 5


@pytest.mark.parametrize("seed", ["/docs", "/docs/", "/docs/index.html", "/docs/?page=a/b"])
def test_a_folder_has_its_own_page_and_all_below_it(seed):
    folders = {folder_of(f"https://a.test{seed}")}
    inside = [
        path
        for path in ("/", "/docs", "/docs?x", "/docs/a/b", "/docs-old/")
        if is_in_folders(f"http://a.test{path}", folders)
    ]
    assert inside == ["/docs", "/docs?x", "/docs/a/b"]


@pytest.mark.parametrize("pattern", ["private", "*private*", "login.php", "*?print=1"])
def test_a_word_is_no_host(pattern):
    with pytest.raises(InputError, match=r"for that text in a path, write \*/\*"):
        excluded(pattern)


@given(
    st.text(st.characters(min_codepoint=33, max_codepoint=0x17F, exclude_characters="#$^\\*?%./\x7f"), min_size=1),
    st.booleans(),
)
def test_a_path_matches_its_own_url_however_it_is_escaped(name, is_escaped):
    assume(name.isprintable() and not re.search(r"\s|[(\[{;]", name))
    path = re.sub("%..", lambda escape: escape[0].lower(), quote(name)) if is_escaped else name
    assert first_match(excluded(f"*/{path}"), normalize_url(f"http://a.test/{path}"))
