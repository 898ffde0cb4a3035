"""The rules for single URLs, and whole sites walked through the real budget and discovery code."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from crawler_lib.extract.gist import gist_of
from crawler_lib.records.hosts import Host, Yield
from crawler_lib.records.rows import Document
from crawler_lib.settings.model import Settings
from crawler_lib.web.budget import POSTPONED_SCORE, Budget, Wait, fold_yields
from crawler_lib.web.discovery import Discovery
from crawler_lib.web.traps import pattern_of, trap_in
from tests.support.slots import entry

ORIGIN = "http://a.test"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/a/b/a/b/a/", "repeating_path"),
        ("/shop/a/a/b/a/b/", "repeating_path"),
        ("/a/a/tree/main/a/", None),
        ("/post?replytocom=7", "action_link"),
        ("/index.php?action=history&title=Main", "action_link"),
        ("/doku.php?id=start;do=edit", "action_link"),
        ("/museum?action=history", None),
        ("/stocks?share=acme", None),
        ("/" + "x" * 3000, "url_too_long"),
        ("/?" + "&".join(f"f{n}=1" for n in range(13)), "too_many_parameters"),
        ("/docs/api/docs/", None),
        ("/2011/11/11/11/", None),
        ("/web//a//b//", None),
    ],
)
def test_single_urls(path, reason):
    assert trap_in(ORIGIN + path, 2048) == reason


def spell(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def crawl(site, per_round=240):
    """`site` maps a path to its text and links. Returns the paths fetched, and the reasons for skipping others."""
    host, discovery = Host("a.test", "a.test"), Discovery(Settings(max_depth=10**6))
    queue, known = [entry(ORIGIN + "/")], {ORIGIN + "/"}
    gists, fetched, skipped = set(), [], Counter()
    while queue:
        assert len(fetched) < 150_000, "the crawl does not end"
        queue.sort(key=lambda one: -one.score)
        host.queued, host.yields = len(queue), fold_yields(host.yields)
        planned, queue = queue[:per_round], queue[per_round:]
        budget, count = Budget(host, planned, patience=50), 0
        for one in planned:
            if isinstance(refusal := budget.check(one, count), Wait):
                queue.append(replace(one, score=POSTPONED_SCORE) if refusal is Wait.BEHIND_THE_REST else one)
                continue
            if refusal:
                skipped[refusal] += 1
                continue
            count += 1
            fetched.append(path := one.url.removeprefix(ORIGIN))
            text, links = site(path)
            gist = gist_of(text, one.url, "a.test")
            host.yields.append(Yield(pattern_of(one.url), 1, gist not in gists))
            host.pages, host.fresh = host.pages + 1, host.fresh + (gist not in gists)
            gists.add(gist)
            document = Document(0, 0, one.url, "a.test", one.depth, 0, 0, "parsed")
            document.links = [(ORIGIN + link, "", False, None) for link in links if ORIGIN + link not in known]
            known.update(url for url, *_ in document.links)
            queue += (found.entry() for found in discovery.found_in(document))
    return fetched, skipped


def calendar(path):
    day = int(path.rpartition("=")[2]) if "=" in path else 0
    return f"No events on day {day}, a {spell(day % 7)}day.", [f"/cal?day={day + step}" for step in (-1, 1, 30)]


def pager(path):
    number = int(path.rpartition("/")[2] or 0)
    return f"Page {number}: nothing found", [f"/list/{number + 1}"]


def sessions(path):
    return "Welcome", [f"/{spell(random.Random(path + side).getrandbits(60))}/home" for side in "ab"]


def filters(path):
    chance = random.Random(path)
    items = "\n".join(f"A fine {spell(n)} shoe{'!' * n}" for n in sorted(chance.sample(range(30), 5)))
    return items, [f"/shop?colour={chance.random()}&size={n}&sort=up" for n in range(5)]


@pytest.mark.parametrize(("trap", "most"), [(calendar, 150), (pager, 100), (filters, 250), (sessions, 520)])
def test_a_trap_ends_by_itself(trap, most):
    fetched, skipped = crawl(trap)
    assert 50 < len(fetched) <= most
    assert skipped.total() > 0


def test_an_honest_site_of_100_000_pages_is_not_cut_though_its_indexes_say_nothing():
    def site(path):
        if path == "/":
            return "Home", [f"/index/{n}" for n in range(500)]
        number = int(path.rpartition("/")[2].removeprefix("story?id="))
        if path.startswith("/index"):
            return "Index", [f"/story?id={200 * number + n}" for n in range(200)]
        return f"A story of {spell(number)}", []

    fetched, skipped = crawl(site, per_round=2000)
    assert (len(fetched), skipped) == (100_501, {})


def test_a_trap_does_not_crowd_out_the_stories_of_its_own_site():
    def site(path):
        if path.startswith("/cal"):
            return calendar(path)
        number = int(path.rpartition("/")[2] or 0)
        return f"A story of {spell(number)}", ["/cal?day=0"] + [f"/story/{number + 1}"] * (number < 100)

    fetched, _ = crawl(site)
    assert sum(path.startswith("/story") for path in fetched) == 100
    assert len(fetched) < 500


@pytest.mark.parametrize(
    "row", ["| Cod | {} | {} |", "Cod\t{}\t{}", "They landed {} t of cod, {} t of ling and {} t of hake."]
)
def test_a_site_whose_pages_differ_only_in_their_figures_is_not_cut(row):
    def site(path):
        dice = random.Random(path)
        links = [f"/catch/{number}" for number in range(900)] if path == "/" else []
        return f"Landings\n{row.format(*(dice.randrange(10**4) for _ in range(3)))}", links

    fetched, skipped = crawl(site)
    assert (len(fetched), skipped) == (901, {})


def test_a_calendars_days_and_a_pagers_counts_are_no_figures():
    def month(number):
        days = "\n".join(" | ".join(map(str, range(day, day + 7))) for day in range(1, 28, 7))
        text = f"Month {number} of 2031, at 10:{number:02}\n{days}\nShowing {number}1 to {number + 1}0 of 9,999"
        return gist_of(
            f"{text}\nBack to {number - 3}, or on to {number + 5}. Seen {number * 977} times.", f"{ORIGIN}/{number}", ""
        )

    assert len(set(map(month, range(11, 50)))) == 1


def test_a_timetable_has_figures_and_a_week_of_dates_has_none():
    def gists(row):
        tables = ("\n".join(f"| {row(page, line)} |" for line in range(8)) for page in range(20))
        return {gist_of(table, ORIGIN + "/", "") for table in tables}

    assert len(gists(lambda page, line: f"{7 + line}:{(page * 3 + line * 7) % 60:02}")) == 20
    assert len(gists(lambda page, line: f"2031-03-{page + line + 1:02}")) == 1
