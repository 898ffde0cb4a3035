from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.frontier.plan.step import split_page_budget
from crawler_lib.storage.steps import SlotPlan


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=9), st.integers(1, 10**6))
def test_the_slots_shares_add_up_to_the_page_target(hosts, pages_left):
    slots = split_page_budget([SlotPlan(0, None, count, 0, []) for count in hosts], pages_left, by_urls=False)
    assert sum(slot.max_pages or 0 for slot in slots) == (pages_left if any(hosts) else 0)
