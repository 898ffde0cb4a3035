"""Feeds the reader tag soup for some minutes. It must never raise, and a page of ten times the size must take about
ten times as long."""

import itertools
import random
import time

from crawler_lib.extract.compiled import is_compiled
from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.soup import soup

MOST_GROWTH = 30
SUSPECT_GROWTH = 15
LEAST_TIMED_S = 0.2
SIGNS = (*" \n1$`~|![](\\*_<&@%#-.:a港", r"\[", r"\]", r"\(", r"\)", "<br>", "<del>a</del>", "<a href=/a>a</a>")


def measure(options):
    end = time.monotonic() + 60 * options.minutes
    worst = (0.0, 0)
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        settings = Settings(keep_links=seed % 3 == 0, text_format="plain" if seed % 7 == 0 else "markdown")
        _seconds(soup(seed), settings, seed)
        if seed % 100 == 0:
            dice = random.Random(seed)
            signs = "".join(dice.choices(SIGNS, k=dice.randint(1, 4)))
            piece = signs * 2 if seed % 200 else soup(seed, dice.randint(2, 12))
            worst = max(worst, (_growth(piece, settings, seed), seed))
    print(
        f"  {seed + 1:,} pages, compiled: {is_compiled()}. "
        f"Ten times the size took {worst[0]:.0f} times as long at most (seed {worst[1]})."
    )
    if worst[0] > MOST_GROWTH:
        raise SystemExit("That is more than linear.")


def _growth(piece, settings, seed):
    """The time for ten times the size. The parser's guards only start at some size, so a suspect is tried past it."""
    small, large = (_seconds(piece * times, settings, seed) for times in (300, 3_000))
    if large < LEAST_TIMED_S:
        return 0.0
    if large / small < SUSPECT_GROWTH:
        return large / small
    return _seconds(piece * 30_000, settings, seed) / large


def _seconds(html, settings, seed):
    page = Page(
        "http://a.test/",
        "a.test",
        "page",
        0,
        0,
        1,
        2,
        headers=[Header("content-type", "text/html")],
        body=html.encode(),
    )
    started = time.process_time()
    try:
        text = read_page(page, settings).text
        (text or "").encode()  # no mark of ours is left in it
    except Exception as error:
        error.add_note(f"seed {seed}")
        raise
    return time.process_time() - started
