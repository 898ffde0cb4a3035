"""Which URLs the settings `include` and `exclude`, and the scope `path`, let a crawl request.

An exclusion holds for every URL. The other two hold only for pages that are not seeds, so that a seed, a sitemap or
a feed can lead to what is wanted.
"""

import re
from collections.abc import Collection, Iterator

from crawler_lib.records.vocabulary import Kind, Reason
from crawler_lib.settings.model import Settings
from crawler_lib.settings.patterns import first_match

# Regular expressions that Python, Spark and DataFusion read alike.
PATH = "^https?://([^?]*).*$"
# Any other name is a folder's, with or without a dot, as /~ann.lee and /node.js are.
_FILE_ENDINGS = "[psx]?html?|php[0-9]?|aspx?|jspx?|cfm|cgi|jsf|pl|do|action|pdf|txt|md|rst|xml|rss|atom|json|gz|docx?"
LAST_PART = f"(?i)/([^/~][^/]*[.]({_FILE_ENDINGS})|(index|default)[.][^/]*)?$"  # a slash, or a file's name


def folder_of(seed: str) -> str:
    """A seed's folder, with its host: `example.org/docs` for /docs, /docs/ and /docs/index.html."""
    return re.sub(LAST_PART, "", re.sub(PATH, r"\1", seed))


def leads_up(seed: str, target: str) -> bool:
    """Whether a seed's redirect leads to a folder above its own, as that of /docs/ to / or to /login.php does.

    A section that has moved to a host of its name, as example.org/docs to docs.example.org, has not.
    """
    seed_host, *seed_path = folder_of(seed).split("/")
    host, *path = folder_of(target).split("/")
    is_above = len(path) < len(seed_path) and seed_path[: len(path)] == path
    return is_above and (host == seed_host or host.partition(".")[0] != seed_path[-1].lstrip("~"))


def is_in_folders(url: str, folders: Collection[str]) -> bool:
    return any(folder in folders for folder in _folders_around(url))


def pattern_refusal(settings: Settings, url: str, kind: str, depth: int) -> Reason | None:
    """Why the patterns give a normal URL no request, if so."""
    if settings.exclude and first_match(settings.exclude, url):
        return Reason.EXCLUDED
    return Reason.NOT_INCLUDED if kind == Kind.PAGE and depth and not is_included(settings, url) else None


def is_included(settings: Settings, url: str) -> bool:
    return not settings.include or first_match(settings.include, url) is not None


def _folders_around(url: str) -> Iterator[str]:
    path = re.sub(PATH, r"\1", url)
    while path:
        yield path
        path = path.rpartition("/")[0]
