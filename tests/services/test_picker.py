"""The picker in Debian's Chromium: click, save, crawl with the saved file, and find the field in the export."""

import json
import os
import shutil
import tomllib
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from crawler_lib import Crawl
from tests.released.readings import exported_rows
from tests.support.crawls import start
from tests.support.pages import prose
from tests.support.processes import end
from tests.support.server import Answer

QUICK = 'network = "127.0.0.0/8"  # our own shop\ndelay_s = 0.1\n'
SVG = b"<svg xmlns='http://www.w3.org/2000/svg' width='90' height='60'><circle cx='30' cy='30' r='%d'/></svg>"
# Nothing but the picker's own address can be reached, or even looked up.
ONLY_LOOPBACK = ["--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
expect.set_options(timeout=60_000)


def product(number, cdn):
    return f"""<!doctype html><title>Pot {number}</title><link rel=stylesheet href=/shop.css>
    <link rel=preconnect href={cdn.url()}><script>document.title = "ran"; fetch("/from-a-script")</script>
    <nav class="css-9f8e7d menu"><a href=/about>About us</a> <a href=/jobs>Jobs</a></nav>
    <main><h1>Pot {number}</h1><span class="mt-2 price">{number}0 euros</span>
    <div class=gallery><img src={cdn.url(f"/{number}.svg")} alt="Pot {number} in blue" onload="document.title=1"></div>
    <img src=/closed/pixel.svg alt=pixel><img name=querySelectorAll>
    <div class=story><p>{prose(number)[0]}</p><p>{prose(number)[1]}</p></div>
    <a rel=next href=/pots/{number % 2 + 1}>Next pot</a></main>
    <form method=post><input name=user>
    <input type=password name=pw value=hunter2 placeholder=Password></form>""".encode()


@pytest.fixture
def shop(web):
    site, cdn = web.site("shop"), web.site("cdn")
    site.robots("User-agent: *\nDisallow: /closed/")
    css = {"Content-Type": "text/css"}
    site.routes["/shop.css"] = Answer(
        b"@import 'base.css'; h1 { color: rgb(1, 2, 3); background: url(/tile.png) }", headers=css
    )
    site.routes["/base.css"] = Answer(b"h1 { color: red; font-size: 31px }", headers=css)
    for number in (1, 2):
        site.routes[f"/pots/{number}"] = Answer(product(number, cdn))
        cdn.routes[f"/{number}.svg"] = Answer(SVG % (10 * number), headers={"Content-Type": "image/svg+xml"})
    return site, cdn


@contextmanager
def picking(url, config):
    headless = {name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "BROWSER"))}
    process = start("inspect", url, "--pick", "--config", config, env=headless)
    try:
        said = process.stdout.readline()
        assert said.startswith("The picker is at "), said + process.stdout.read()
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK).new_page()
            errors = []
            page.on("pageerror", errors.append)
            page.goto(said.split()[-1])
            expect(page.locator("#text")).not_to_be_empty()
            yield page
            expect(page.get_by_text("The picker has ended")).to_be_visible()
        assert (process.wait(30), errors) == (0, [])
    finally:
        end(process)


def test_click_save_crawl_and_export(shop, tmp_path):
    site, cdn = shop
    (config := tmp_path / "shop.toml").write_text(QUICK)
    with picking(site.url("/pots/1"), config) as page:
        shown = page.frame_locator("#frame")

        def choose(locator, selector, *offers):
            locator.click()
            expect(page.locator("#selector")).to_have_value(selector)
            expect(page.locator("#offers button")).to_have_text(list(offers))

        def take(offer, parts):
            page.get_by_role("button", name=offer).click()
            expect(page.locator("#parts li")).to_have_count(parts)

        expect(page.locator("#assets")).to_have_text("3 of 4 styles and images are shown.")
        expect(shown.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(shown.locator("h1")).to_have_css("font-size", "31px")
        expect(shown.locator("p[data-pick-kept]")).to_have_count(2)
        assert page.frames[1].title() == "Pot 1"

        choose(
            shown.get_by_text("10 euros"),
            "span.price",
            "Use as the main text",
            "Leave out of the text",
            "Take as a field",
        )
        take("Take as a field", 1)
        shown.locator("p").first.click()
        expect(page.locator("#selector")).to_have_value("div.story > p:nth-of-type(1)")
        page.get_by_role("button", name="Widen").click()
        expect(page.locator("#selector")).to_have_value("div.story")
        take("Use as the main text", 2)
        choose(shown.get_by_alt_text("in blue"), "div.gallery img", "Take its address and alt", "Download it too")
        take("Download it too", 3)
        choose(
            shown.get_by_text("Jobs"),
            "nav.menu a",
            "Follow links like this",
            "Avoid links like this",
            "Take the address as a field",
            "Take as a field",
            "Leave out of the text",
        )
        expect(page.locator("#matches li")).to_have_text(["About us", "Jobs"])
        take("Avoid links like this", 4)
        expect(page.locator("#link-count")).to_have_text("Links: 1 followed, 2 left out")

        page.locator("#what").fill(site.url("/pots/2"))
        page.get_by_role("button", name="Load", exact=True).click()
        expect(page.locator("#fields")).to_contain_text("20 euros")
        expect(page.locator("#text")).to_have_text("\n\n".join(prose(2)[:2]))
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#status")).to_contain_text("Saved")
        page.get_by_role("button", name="Done").click()

    assert {hit.headers["User-Agent"].partition("/")[0] for hit in site.all_hits + cdn.all_hits} == {"lakecrawl"}
    assert (
        set(site.targets) == {"/robots.txt", "/pots/1", "/pots/2", "/shop.css", "/base.css"} and min(site.gaps) >= 0.1
    )
    assert config.read_text().startswith(QUICK)

    crawl = Crawl(tmp_path / "crawl")
    status = crawl.run(site.url("/pots/1"), config=config, scope="host", max_pages=2)
    crawl.export(tmp_path / "out")
    fields = {row["url"]: json.loads(row["fields"]) for row in exported_rows(tmp_path / "out")}
    image = {"name": "image", "value": cdn.url("/2.svg"), "alt": "Pot 2 in blue"}
    assert fields[site.url("/pots/2")] == [{"name": "price", "value": "20 euros"}, image]
    assert (status.images, status.state, crawl.page(image["value"])) == (2, "finished", SVG % 20)
    assert crawl.sql("select body from images order by source")["body"].to_pylist() == [SVG % 10, SVG % 20]
    assert crawl.table("images").count() == 2


def test_all_of_it_by_keyboard(shop, tmp_path):
    site, _ = shop
    (config := tmp_path / "shop.toml").write_text(QUICK)
    with picking(site.url("/pots/1"), config) as page:

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)

        expect(page.locator("#pane")).to_be_focused()
        press(*["ArrowDown"] * 4, "Enter")
        expect(page.get_by_role("button", name="Use as the main text")).to_be_focused()
        press("Tab", "Tab", "Enter")
        expect(page.locator("#fields")).to_contain_text("10 euros")
        press("Escape", "Tab", *"Password", "Enter")
        expect(page.locator("#pane")).to_be_focused()
        press("Enter")
        expect(page.locator("#user")).to_be_focused()
        press(*"ann", "Tab", "Tab", "Enter")
        expect(page.locator("#parts li")).to_have_count(2)
        press("Control+s")
        expect(page.locator("#status")).to_contain_text("Saved")
        for _ in range(40):
            if page.evaluate("document.activeElement.id") != "done":
                press("Tab")
        press("Enter")
    saved = tomllib.loads(config.read_text())
    assert saved["rules"][0]["fields"] == {"price": "span.price"}
    assert saved["access"] == {
        site.origin: {"login": "/pots/1", "form": {"user": "ann", "pw": "${LAKECRAWL_SECRET_SHOP_LOCALHOST}"}}
    }


CATALOG = """<!doctype html><title>Pots</title><style>#wall { position: fixed; inset: 0; background: #0008 }</style>
<div id=wall><p>We use cookies.</p></div><main><h1>All pots</h1><p>{}</p>
<div class=filters><a href=/catalog?red>Red</a> <a href=/catalog?blue>Blue</a></div>
<a class=card href=/products/1><b>A pot</b> <span class=cost>10 euros</span></a>
<img src=/wait.svg data-lazy-src=/pot.svg alt=Lazy><img src=/broken/1.png alt=One><img src=/broken/2.png alt=Two>
<table><tr><td>Clay<td>Two litres</table><a rel=next href=/catalog?page=2>Next page</a></main>"""


def test_two_rules_on_an_awkward_site_beside_an_edit_by_hand(web, tmp_path):
    site = web.site("shop")
    site.routes["/catalog"] = Answer(CATALOG.replace("{}", prose("pots")[0]).encode())
    site.routes["/products/1"] = Answer(product(1, site))
    site.routes["/pot.svg"] = Answer(SVG % 10, headers={"Content-Type": "image/svg+xml"})
    site.routes |= {f"/broken/{number}.png": Answer(status=500) for number in (1, 2)}
    own_rule = f'\n# Products\n[[rules]]\nurl = "{site.origin}/products/*"\ntext = "div.story"\n'
    (config := tmp_path / "shop.toml").write_text(QUICK + own_rule)
    with picking(site.url("/catalog"), config) as page:
        shown = page.frame_locator("#frame")

        def take(locator, offer):
            parts = page.locator("#parts li").count()
            locator.click()
            expect(page.locator("#matches")).to_contain_text(locator.inner_text())
            page.get_by_role("button", name=offer).click()
            expect(page.locator("#parts li")).to_have_count(parts + 1)

        def press(name, status):
            page.get_by_role("button", name=name, exact=True).click()
            expect(page.locator("#status")).to_contain_text(status)

        expect(page.locator("#assets")).to_have_text("1 of 3 styles and images are shown.")
        take(shown.get_by_text("Red"), "Avoid links like this")
        take(shown.get_by_text("10 euros"), "Take as a field")
        take(shown.get_by_text("Clay"), "Take as a field")
        take(shown.get_by_text("Two litres"), "Take as a field")
        take(shown.get_by_text("Next page"), "Follow links like this")
        expect(page.locator("#warnings")).to_contain_text("3 of this page's 4 are left out")
        expect(page.locator("#links .dropped").first).to_be_in_viewport()

        page.locator("#what").fill(site.url("/products/1"))
        page.get_by_role("button", name="Load", exact=True).click()
        expect(page.locator("#warnings")).to_contain_text("/products/* has this page")
        press("New rule", "is saved")
        config.write_text(config.read_text().replace('text = "div.story"', 'text = "div.story"\navoid = "nav a"'))
        take(shown.get_by_text("10 euros"), "Take as a field")
        press("Save", "Saved")
        expect(page.locator("#parts li")).to_have_count(3)
        page.go_back()
        expect(shown.get_by_text("All pots")).to_be_visible()
        page.get_by_role("button", name="Done").click()
    products, catalog = tomllib.loads(config.read_text())["rules"]
    assert (products["text"], products["avoid"], products["fields"]) == ("div.story", "nav a", {"price": "span.price"})
    assert (
        len(catalog["fields"]) == 3 and catalog["avoid"] and '# Products\n[[rules]]\nurl = "http' in config.read_text()
    )
    assert "/wait.svg" not in site.targets and site.targets.count("/broken/1.png") == 1
