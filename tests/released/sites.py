"""The web that the stored crawls were made from. Their URLs hold its port, so that is fixed."""

import contextlib
import errno
import time

from tests.support.pages import GERMAN, frame, page, prose, sitemap
from tests.support.server import Answer, Web, conditional, redirect

PORT = 28_417
CHAPTERS = 30
SETTINGS = {"network": "127.0.0.0/8", "delay_s": 0.02, "shared_requests_per_s": 1000, "scope": "web"}
RULE = {"url": "shop.localhost*/*", "text": "article", "fields": {"price": ".price"}}


@contextlib.contextmanager
def serving():
    with _when_the_port_is_free() as web:
        home, shop, shy, book = map(web.site, ("www.home.localhost", "shop", "shy", "book"))
        home.robots(f"User-agent: *\nDisallow: /closed\nSitemap: {home.url('/map.xml')}")
        home.routes |= {
            "/map.xml": Answer(sitemap(home.url("/mapped")), headers={"Content-Type": "application/xml"}),
            "/tagged": conditional(page("tagged", "/")),
            "/old": redirect(301, "/story"),
            "/locked": Answer(status=403),
            "/german": Answer(frame(f"<p>{GERMAN}</p>")),
            "/print": Answer(frame("".join(f"<p>{words}</p>" for words in [*prose("story"), "Printed today."]))),
        }
        for path in ("/mapped", "/edited", "/gone"):
            home.page(path, "/story")
        home.page("/story", "/", about="story")
        home.page("/copy", about="story")
        home.page("/", *(path for path in home.routes if "." not in path and path != "/mapped"), "/closed", shop.url())
        shop.routes["/"] = Answer(
            frame(f"<p>{prose('shop')[0]}</p><p class=price>12 €</p>", shy.url(), home.url("/old"))
        )
        shy.page("/", headers={"X-Robots-Tag": "noai"})

        book.page("/", *(f"/{number}" for number in range(CHAPTERS)))
        for number in range(CHAPTERS):
            book.page(f"/{number}")
        web.site("cover").page("/", book.url())
        yield web


def edit(web):
    """What happened between the finished crawl's first pass and its recrawl."""
    home = web.sites["www.home.localhost"]
    home.page("/edited", "/german", about="a new edition")
    home.routes["/gone"] = Answer(status=410)


def _when_the_port_is_free():
    give_up_at = time.monotonic() + 300
    while True:
        try:
            return Web(PORT)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > give_up_at:
                raise
            time.sleep(0.2)
