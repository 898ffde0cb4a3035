"""The sites of a soak, and the random changes to them."""

from typing import NamedTuple

from tests.support.pages import frame, prose
from tests.support.server import Answer, conditional, redirect

HUBS = ("/", "/hub")
LEAVES = tuple(f"/leaf/{number}" for number in range(6))
SHARED = "the text that several URLs have"


class Content(NamedTuple):
    """What a URL answers."""

    status: int = 200
    subject: str = ""
    ratio: int = 10
    links: tuple = ()
    says_noai: bool = False
    moved_to: str | None = None

    @property
    def paragraphs(self):
        return [*prose(self.subject), f"Dilute the tar 1:{self.ratio} before it goes on the hull."]

    @property
    def text(self):
        return "\n\n".join(self.paragraphs)

    @property
    def body(self):
        return frame("".join(f"<p>{one}</p>" for one in self.paragraphs), *self.links)

    @property
    def headers(self):
        return {"Location": self.moved_to} if self.moved_to else {"X-Robots-Tag": "noai"} if self.says_noai else {}


class Rules(NamedTuple):
    """What a robots.txt says."""

    closed: str | None = None
    opted_out: str | None = None

    def __str__(self):
        lines = ["User-agent: *", f"Disallow: {self.closed or ''}"]
        return "\n".join(lines + [f"Content-Signal: {self.opted_out} ai-train=no"] * bool(self.opted_out))


class World:
    def __init__(self, web, dice, hosts=3):
        self.dice, self.sites = dice, [web.site(f"site{number}") for number in range(hosts)]
        self.contents, self.rules = {}, {site.origin: Rules() for site in self.sites}
        for site in self.sites:
            for path in (*HUBS, *LEAVES):
                self._put(site, path, self.new_page(path))

    def content_at(self, url):
        return self.contents.get(url, Content(404))

    def new_page(self, path):
        links = ("/hub", *self.dice.sample(LEAVES, 2)) if path in HUBS else ()
        return Content(subject=str(self.dice.random()), links=links)

    def change(self):
        """Change one page or one robots.txt, and say how."""
        site, path = self.dice.choice(self.sites), self.dice.choice((*HUBS, *LEAVES))
        old, new = self.content_at(site.url(path)), self.new_page(path)
        ways = ["rewrite", "edit", "gone", "refuse", "noai", "robots"]
        way = self.dice.choice(ways if path in HUBS else [*ways, "move", "share"])
        if way == "robots":
            self.rules[site.origin] = Rules(*(self.dice.choice((None, *LEAVES)) for _ in Rules._fields))
            site.robots(str(self.rules[site.origin]))
        elif way == "move":
            self._put(site, target := f"/moved/{self.dice.randrange(10**9)}", new)
            self._put(site, path, Content(301, moved_to=target))
        else:
            own = old if old.status == 200 and old.subject != SHARED else new
            contents = {
                "rewrite": new,
                "edit": own._replace(ratio=own.ratio + 1),
                "gone": Content(self.dice.choice((404, 410, 451))),
                "refuse": Content(403),
                "noai": own._replace(says_noai=not own.says_noai),
                "share": Content(subject=SHARED),
            }
            self._put(site, path, contents[way])
        return f"{way} {site.host}{path}"

    def _put(self, site, path, content):
        self.contents[site.url(path)] = content
        if content.status == 200:
            site.routes[path] = conditional(content.body, **content.headers)
        else:
            site.routes[path] = redirect(301, content.moved_to) if content.moved_to else Answer(status=content.status)
