"""Removes secrets and session ids from a response before it is stored."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.records.rows import Header, Page
from crawler_lib.records.vocabulary import Kind
from crawler_lib.settings.secrets import SHORT_SECRET
from crawler_lib.web.listings import unpacked
from crawler_lib.web.urls import split_origin

# A short secret is removed only where it stands alone: not within a word or a number, but also after an escape.
_ALONE = r"(?:(?<![A-Za-z0-9])(?<![0-9][.,])|(?<=%[0-9A-Fa-f]{{2}})|(?<=\\[nrt])){}(?![A-Za-z0-9]|[.,][0-9])"
# Other cookies hold paths and titles, which are in the links too.
_SESSION_ID = re.compile(r"(?=.*\d)[\w.=+-]{16,}", re.ASCII)
_REMOVED = "removed"


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        pieces = {piece.strip() for secret in secrets for piece in (secret, *re.findall(r"=([^;]{16,})", secret))}
        self._secrets = {one for piece in pieces if piece for one in _spellings(piece)}
        self._cookies: set[str] = set()
        self._earlier_cookies: set[str] = set()

    def note_cookies(self, values: Iterable[str]) -> None:
        """Record the session's current cookies. The previous ones are kept too, since a page can still contain them."""
        self._earlier_cookies, self._cookies = self._cookies, set(filter(_SESSION_ID.fullmatch, values))

    def clean(self, it: Reply | Page) -> None:
        if it.body and it.kind in (Kind.SITEMAP, Kind.FEED):
            it.body = unpacked(it.body)
        it.headers = [header for header in it.headers if header.name != "set-cookie"]
        for secret in sorted(self._secrets | self._cookies | self._earlier_cookies, key=len, reverse=True):
            pattern = re.escape(secret)
            if len(secret) < SHORT_SECRET:
                pattern = _ALONE.format(pattern)
            it.headers = [Header(name, re.sub(pattern, _REMOVED, value)) for name, value in it.headers]
            it.body = it.body and re.sub(pattern.encode(errors="replace"), _REMOVED.encode(), it.body)
            it.detail = it.detail and re.sub(pattern, _REMOVED, it.detail)
            if isinstance(it, Page):  # a form's action can have the session in it
                origin, target = split_origin(it.url)
                it.url = f"{origin}/{re.sub(pattern, _REMOVED, target[1:])}"


def _spellings(secret: str) -> set[str]:
    escaped = html.escape(secret)
    in_html = {escaped, escaped.replace("&#x27;", "&#39;"), html.escape(secret, quote=False)}
    return {secret, quote(secret), quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1], *in_html}
