"""A user's copy of the corpus, kept up to date by the procedure of docs/recrawl.md."""

from crawler_lib import Crawl
from tests.released.readings import exported_rows


class Copy:
    def __init__(self, root, out, **options):
        self._crawl, self._out, self._options = Crawl(root), out, options
        self.rows, self.round = self._export()

    def update(self):
        """Apply a delta, and compare with a full export. Returns the delta's URLs and those that it withdraws."""
        changed, _ = self._export(since=self.round)
        withdrawn = set((self._out / "withdrawn.txt").read_text().split())
        updated = {url: row for url, row in self.rows.items() if url not in withdrawn} | changed
        self.rows, self.round = self._export()
        assert updated == self.rows
        return set(changed), withdrawn

    def _export(self, **more):
        done = self._crawl.export(self._out, overwrite=True, **self._options, **more)
        return {row["url"]: row for row in exported_rows(self._out)}, done.round
