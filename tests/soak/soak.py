"""One soak: its steps, and what is checked after each."""

import json
import random
import time
from collections import Counter, defaultdict
from contextlib import nullcontext
from datetime import UTC, datetime

from deltalake import DeltaTable

from crawler_lib import Crawl
from tests.released.readings import exported_rows
from tests.soak.kills import killed_at_write, killed_by_signal
from tests.soak.model import Model, split
from tests.soak.thresholds import LOW_SETTINGS, forced_low
from tests.soak.world import LEAVES, SHARED, Content, World
from tests.support.copies import Copy
from tests.support.crawls import cli, table
from tests.support.models import word_counter
from tests.support.server import Web
from tests.support.slots import QUICK
from tests.support.stored import decoded_files
from tests.support.warcs import gzipped, response

STEPS = {"refresh": 6, "retry": 1, "seed": 1, "import_": 3, "forget": 2, "export": 2, "side_step": 5}
LONG_STEPS = STEPS | {"focus": 1, "selection": 2}
SIDE_COMMANDS = ("curate", "rank", "compact", "reparse", "report", "migrate", "pause")
KILL_CHANCE = 0.4
YEAR_S = 365 * 86_400


def soak(folder, seed, steps, is_low, signal_share=0.0, log=print, weights=STEPS):
    """Returns how often each thing was done. A fault raises, and the same seed does the same again."""
    with Web() as web, forced_low() if is_low else nullcontext():
        one = Soak(folder, web, random.Random(seed), is_low, signal_share, log)
        one.start()
        for _ in range(steps):
            (name,) = one.dice.choices(list(weights), list(weights.values()))
            getattr(one, name)()
            one.check()
    return one.done


class Soak:
    def __init__(self, folder, web, dice, is_low, signal_share, log):
        self.folder, self.root, self.dice, self.log = folder, folder / "crawl", dice, log
        self.is_low, self.signal_share = is_low, signal_share
        self.world = World(web, dice)
        self.model, self.crawl, self.done = Model(self.world), Crawl(self.root), Counter()
        self.copy = None  # a user's, which is kept up to date from the deltas
        self.seen = set()  # each URL with each text that the corpus may have had

    def start(self):
        seeds = [site.url() for site in self.world.sites]
        settings = QUICK | {"scope": "host", "delay_s": 0} | (LOW_SETTINGS if self.is_low else {})
        self.command("seed", *seeds)
        for url in seeds:
            self.model.add(url)
        self.run(*(f"--set={name}={str(value).lower()}" for name, value in settings.items()), may_pause=False)
        self.check()

    def refresh(self):
        self.log(f"The sites change: {', '.join(self.world.change() for _ in range(8))}")
        site, known = self.dice.choice(self.world.sites), list(self.model.known)
        on_host, some = (
            [url for url in known if url.startswith(site.url())],
            self.dice.sample(known, min(5, len(known))),
        )
        urls, arguments = self.dice.choice([(known, []), (known, []), (on_host, ["--host", site.host]), (some, some)])
        self.command("refresh", *arguments)
        self.model.refresh(urls)
        self.run()

    def retry(self):
        self.command("retry")
        self.model.retry()
        self.run()

    def seed(self):
        unknown = [
            url for url in self.world.contents if url not in self.model.known and not self.model.is_forgotten(url)
        ]
        if unknown:
            self.command("seed", url := self.dice.choice(unknown))
            self.model.add(url)
            self.run()

    def import_(self):
        captures = []
        for _ in range(6):
            url = self.dice.choice(self.world.sites).url(self.dice.choice((*LEAVES, "/archived/1", "/archived/2")))
            page = self.world.new_page("")
            content = self.dice.choice([page, page, page._replace(says_noai=True), Content(410)])
            captures.append((url, time.time() - self.dice.choice((0, self.dice.uniform(1, 9) * YEAR_S)), content))
        records = (
            response(url, one.body, one.headers, one.status, datetime.fromtimestamp(moment, UTC).isoformat())
            for url, moment, one in captures
        )
        (file := self.folder / f"{self.done['import']}.warc.gz").write_bytes(gzipped(*records))
        self.model.import_captures(captures)
        self.command("import", file, may_be_killed=True)

    def forget(self):
        site = self.dice.choice(self.world.sites)
        is_whole_site = self.dice.random() < 0.15 and not any(
            one.origin in self.model.forgotten for one in self.world.sites
        )
        target = site.origin if is_whole_site else site.url(self.dice.choice(LEAVES))
        doomed = [url for url in self.model.known if target in (url, split(url)[0])]
        subjects = {one.copy.subject for url in doomed if (one := self.model.known[url]).copy} - {SHARED}
        self.model.forget(target)
        self.command("forget", site.host if is_whole_site else target, may_be_killed=True)
        marks = [f"{url}'" for url in doomed] + [Content(subject=subject).paragraphs[0] for subject in subjects]
        files = [(path, held) for path, held in decoded_files(self.root) if "corpus_changes" not in path.parts]
        assert not [(path, mark) for path, held in files for mark in marks if mark in held]

    def export(self):
        self.command("export", out := self.folder / "out", "--overwrite", may_be_killed=True)
        self.assert_is_the_corpus(exported_rows(out) if self.model.corpus else [])
        self.assert_is_the_corpus(DeltaTable(self.root / "corpus").to_pyarrow_table().to_pylist())
        if self.copy:
            self.copy.update()
        else:
            options = self.dice.choice([{}, {"keep": "duplicates,opt-outs"}, {"exclude": "*/leaf/1", "min_words": 5}])
            self.copy = Copy(self.root, self.folder / "copy", **options)

    def focus(self):
        """It changes the order of the requests, and so nothing that the model knows of."""
        self.log(f"The sites change: {', '.join(self.world.change() for _ in range(4))}")
        self.command("refresh")
        self.model.refresh(list(self.model.known))
        self.run("--focus", "url like '%leaf%'")
        kept = [row["url"] for row in self.corpus_rows()]
        wanted = sum(one["wanted"] for one in self.crawl.status().wanted_by_round)
        assert wanted == sum("leaf" in url for url in kept)
        self.run("--focus", "none", may_pause=False)

    def selection(self):
        """An export of what another corpus and a benchmark lack, within a budget, and in chunks."""
        texts = sorted(set(self.model.corpus.values()))
        if len(texts) < 3:
            return
        known, planted = self.dice.sample(texts, 2)
        for name, text in (("theirs", known), ("benchmark", planted.partition("\n")[0].upper())):
            (self.folder / f"{name}.jsonl").write_text(json.dumps({"text": text}))
        flags = ["--without", self.folder / "theirs.jsonl", "--decontaminate", self.folder / "benchmark.jsonl"]
        flags += ["--tokenizer", word_counter(self.folder / "words.json"), "--chunk-tokens", 80]
        flags += self.dice.choice([[], ["--dedupe-passages"], ["--max-tokens", 1_000_000, "--best-by", "words"]])
        self.command("export", out := self.folder / "new", "--overwrite", *flags, may_be_killed=True)
        words = defaultdict(list)
        for row in sorted(exported_rows(out), key=lambda row: row["chunk"]):
            words[row["url"]] += row["text"].split()
        assert sorted(words.values()) == sorted(text.split() for text in texts if text not in (known, planted))

    def side_step(self, choices=SIDE_COMMANDS):
        """A command that changes nothing of the corpus."""
        name = self.dice.choice(choices)
        arguments = ["--out", self.folder / "report.html"] if name == "report" else []
        self.command(name, *arguments, may_be_killed=name in SIDE_COMMANDS[:4])
        if name == "pause":
            self.command("resume")

    def run(self, *arguments, may_pause=True):
        for site in self.world.sites:
            site.hits.clear()
        allowed = self.model.run()
        if may_pause and self.dice.random() < 0.3:
            self.command("run", "--rounds", 1)
            self.side_step()
        self.command("run", *arguments, may_be_killed=True)
        requested = {site.url(path) for site in self.world.sites for path in site.targets if path != "/robots.txt"}
        assert requested == allowed, requested ^ allowed

    def command(self, name, *rest, may_be_killed=False):
        arguments, dice = (name, self.root, *rest), self.dice
        self.log(" ".join(map(str, (name, *rest))))
        self.done[name] += 1
        self.seen |= self.model.corpus.items()
        # Always thrown, so that what follows does not depend on whether a kill came in time.
        chance, by_signal, moment = dice.random(), dice.random() < self.signal_share, dice.random()
        if may_be_killed and chance < KILL_CHANCE:
            if by_signal:
                how, was_killed = "signal", killed_by_signal(arguments, 10 + 25 * moment, self.is_low)
            else:
                how, was_killed = "write", killed_at_write(arguments, 1 + int(moment * (30 if name == "run" else 14)))
            if not was_killed:
                return
            self.log(f"  was killed ({how})")
            self.done[f"kills by {how}"] += 1
            if name != "forget" and self.done["run"] > 1:
                self.assert_holds_nothing_false()
        status, output = cli(*arguments)
        assert status == 0, output

    def assert_holds_nothing_false(self):
        assert {(row["url"], row["text"]) for row in self.corpus_rows()} <= self.seen

    def assert_is_the_corpus(self, rows):
        wanted = self.model.corpus
        assert [row["url"] for row in rows if wanted.get(row["url"]) != row["text"]] == []
        assert sorted(row["text"] for row in rows) == sorted(set(wanted.values())), wanted.keys() - {
            row["url"] for row in rows
        }

    def corpus_rows(self):
        return self.crawl.sql("select url, text from corpus").to_pylist()

    def check(self):
        self.assert_is_the_corpus(self.corpus_rows())
        status, frontier = self.crawl.status(), table(self.root, "frontier", "url, host, status")
        assert sorted(row["url"] for row in frontier) == sorted(self.model.known)
        assert {name: count for name, count in status.urls.items() if count} == Counter(
            row["status"] for row in frontier
        )
        hosts = {row["host"]: (row["known"], row["queued"], row["revisits"]) for row in table(self.root, "hosts")}
        assert hosts == {host: (count, 0, 0) for host, count in Counter(row["host"] for row in frontier).items()}
        if copies := [(url, one.copy) for url, one in self.model.known.items() if one.copy]:
            url, copy = self.dice.choice(copies)
            assert self.crawl.page(url) == copy.body and self.crawl.why(url)
