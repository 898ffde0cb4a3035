"""What a focused crawl expects of a URL, and why, in plain words."""

from collections.abc import Iterator

from crawler_lib.reports.lookup import has_key
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows

FEATURES = {
    "host": "its host, {}",
    "domain": "its domain, {}",
    "folder": "its folder, {}",
    "via": "that it was found by a {}",
    "url": 'the word "{}" in its URL',
    "anchor": 'the word "{}" in links to it',
    "stem": 'a word that starts with "{}"',
    "share": "the share of wanted pages among those that link to it",
    "wanted_parents": "the number of wanted pages that link to it",
    "other_parents": "the number of other pages that link to it",
    "parent": "the link from {}",
    "parent_word": 'the word "{}" in the URL of a page that links to it',
}


def explain_estimate(store: Store, url: str) -> Iterator[str]:
    for row in rows(store, f"select * from $estimates where {has_key(url)}"):
        yield f"The focus expects a wanted page at {row['wanted']:.0%}, and a way to new ones at {row['hub']:.0%}."
        for reason in row["reasons"]:
            kind, _, value = reason["feature"].partition(" ")
            yield f"  {reason['effect']:+.2f}  {FEATURES[kind].format(value)}"
