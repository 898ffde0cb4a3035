"""Old versions of pages as patches: `lakecrawl compact` makes them, and `page` and `reparse` read them.

The rows of one URL that have a body or a patch form a chain, by time. A patch is against the next row's bytes, and the
last row is always whole. So a new version never changes an earlier patch.
"""
