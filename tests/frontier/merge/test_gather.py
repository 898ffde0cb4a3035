"""Spark drops links before the reducer sees them."""

from dataclasses import replace
from itertools import product

from crawler_lib.frontier.merge import gather
from crawler_lib.frontier.merge.inputs import UrlInput
from crawler_lib.frontier.merge.urls import update_url
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.work import FoundUrl
from tests.support.frames import frame_of, tiny_queries
from tests.support.frontier_rows import LINKS, STORED


def test_no_link_is_dropped_that_would_change_its_url():
    pairs = [[replace(one, key_hi=key) for one in pair] for key, pair in enumerate(product(STORED, LINKS))]
    stored, links = zip(*pairs, strict=True)
    inputs = gather.links_input(frame_of(FoundUrl, links))
    with tiny_queries():
        kept = [one.key_hi for one in gather.with_stored_urls(inputs, frame_of(FrontierRow, stored), 1).collect()]
    changing = {row.key_hi for row, link in pairs if update_url(UrlInput(row, links=[link]))}
    assert changing <= set(kept) and len(set(kept)) == len(kept) < len(pairs)
