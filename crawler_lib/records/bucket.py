"""A bucket: the range of registrable domains that one round of a large crawl works on."""

import re
from typing import NamedTuple


class Bucket(NamedTuple):
    """The domains that sort after `after`, up to and with `last`. Past the last domain it goes on with the first."""

    after: str = ""
    last: str = ""

    @property
    def is_everything(self) -> bool:
        return self.after == self.last

    def condition(self, column: str = "domain") -> str:
        """As SQL."""
        if self.is_everything:
            return "true"
        both = "and" if self.after < self.last else "or"
        return f"({column} > {quoted(self.after)} {both} {column} <= {quoted(self.last)})"


def quoted(domain: str) -> str:
    """A domain as a plain literal, which Delta can skip files by. No host name has any other character."""
    return "'" + re.sub(r"[^\w.:\[\]-]", "", domain) + "'"


EVERYTHING = Bucket()
