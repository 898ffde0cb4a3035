from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.web.path_rules import INDEXED_FROM, RuleIndex, path_rule

PATHS = st.text("ab/.?", max_size=12).map("/".__add__)


@given(st.lists(st.text("ab/.?*$", max_size=9).map("/".__add__), min_size=INDEXED_FROM, max_size=60), PATHS)
def test_the_index_finds_what_trying_each_rule_finds(patterns, target):
    rules = list(map(path_rule, patterns))
    assert list(RuleIndex(rules).matching(target)) == [n for n, rule in enumerate(rules) if rule.matches(target)]
