"""From stored texts to a corpus: labels, duplicates, the `corpus` view, and exports.

It writes only its own tables, under its own lease, so it can run beside the crawl. It labels texts and deletes none.
"""
