"""Which hosts and URLs lie within a crawl's scope."""

from collections.abc import Collection

from crawler_lib.web.aim import folder_of, is_in_folders, leads_up
from crawler_lib.web.urls import host_of


def is_host_in_scope(scope: str, *, host_has_seed: bool, domain_has_seed: bool) -> bool:
    if scope == "web":
        return True
    return domain_has_seed if scope == "domain" else host_has_seed


def is_page_in_scope(scope: str, url: str, folders: Collection[str]) -> bool:
    """Whether a page of a host that is in scope is so too. `folders` are those of the host's seeds."""
    return scope != "path" or is_in_folders(url, folders)


def folders_of_seed(url: str, final_url: str | None) -> list[str]:
    """The folders that a seed adds to the scope `path`: its own, and the one that it redirects to on its host."""
    if final_url and host_of(final_url) == host_of(url) and not leads_up(url, final_url):
        return [folder_of(url), folder_of(final_url)]
    return [folder_of(url)]
