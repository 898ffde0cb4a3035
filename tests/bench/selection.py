"""What `--without`, `--decontaminate` and `--dedupe-passages` cost beside a first curation, and what they find."""

import json
import random
import tempfile
import time
from pathlib import Path

from crawler_lib import Crawl
from tests.support.planted import VOCABULARY
from tests.support.stored import store_texts

ITEMS = 1_000
_DISGUISES = (str.upper, lambda text: text.replace(" ", "\n"), lambda text: text.replace(" ", ", "), str.title)


def measure(options):
    for number, count in enumerate([2_000, *options.texts]):  # the first warms the JVM up
        with tempfile.TemporaryDirectory() as folder:
            figures = _measure(Path(folder), count)
        if number:
            print(f"  {count:>9,} texts: {figures}", flush=True)


def _measure(folder, count):
    dice = random.Random(count)

    def words(length):
        return " ".join(dice.choices(VOCABULARY, k=length))

    items, passages = [words(dice.randint(10, 60)) for _ in range(ITEMS)], [words(50) for _ in range(count // 50)]
    texts = {f"t{number}": "\n\n".join([words(75), words(75), dice.choice(passages)]) for number in range(count)}
    planted = dice.sample(sorted(texts), 100)
    for name, item in zip(planted, items, strict=False):
        texts[name] += f"\n\n{dice.choice(_DISGUISES)(item)}"
    theirs = [text if number % 10 == 0 else words(200) for number, text in enumerate(texts.values())]
    for name, lines in (("theirs", theirs), ("items", items)):
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps({'text': text})}\n" for text in lines))
    store_texts(folder / "crawl", 1, texts)
    crawl = Crawl(folder / "crawl")
    seconds = {"curate": _timed(crawl.curate), "a plain export": _timed(crawl.export, folder / "plain")}
    flags = {"without": folder / "theirs.jsonl", "dedupe_passages": True, "decontaminate": folder / "items.jsonl"}
    for name, value in flags.items():
        seconds[f"{name} adds"] = _timed(crawl.export, folder / name, **{name: value}) - seconds["a plain export"]
    found = {url.rpartition("/")[2] for url in crawl.sql("select url from matches")["url"].to_pylist()}
    times = ", ".join(f"{name} {spent:.0f} s" for name, spent in seconds.items())
    return f"{times}; {len(found & {*planted})} of 100 planted items, {len(found - {*planted})} other pages"


def _timed(function, *arguments, **options):
    started = time.monotonic()
    function(*arguments, **options)
    return time.monotonic() - started
