"""Cookies for the length of one redirect chain. Some sites redirect in a loop until their cookie comes back."""

import urllib.request
from email.message import Message
from http.cookiejar import CookieJar
from types import SimpleNamespace

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.records.rows import Header
from crawler_lib.web.redirects import Chain

MAX_COOKIES_PER_REPLY = 50


def remember_cookies(chain: Chain, url: str, reply: Reply) -> None:
    values = [value for name, value in reply.headers if name == "set-cookie" and value.isprintable()]
    if not values:
        return
    message = Message()
    for value in values[:MAX_COOKIES_PER_REPLY]:
        message["Set-Cookie"] = value
    if chain.cookies is None:
        chain.cookies = CookieJar()
    response = SimpleNamespace(info=lambda: message)
    chain.cookies.extract_cookies(response, urllib.request.Request(url))  # type: ignore[arg-type]


def cookie_for(chain: Chain, url: str) -> str | None:
    if chain.cookies is None:
        return None
    request = urllib.request.Request(url)
    chain.cookies.add_cookie_header(request)
    return request.get_header("Cookie")


def cookie_headers(chain: Chain, url: str) -> tuple[Header, ...]:
    return (Header("Cookie", cookie),) if (cookie := cookie_for(chain, url)) else ()
