"""The whole job, start-up included, beside Scrapy: 1,000 hosts, at one request a second to each."""

import itertools
import re
import struct
import sys
import tempfile
import zlib
from pathlib import Path

from tests.bench import corpus
from tests.bench.servers import FastWeb, run_metered
from tests.support.crawls import BIN, table

ADDRESSES = [f"127.2.{high}.{low}" for high in range(4) for low in range(1, 251)]
PAGES_PER_HOST = 200
_HREF = re.compile(r"""href\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_STEERING = re.compile(r"<(?:base|link|frame)\b[^>]*>|<meta\b[^>]*(?:refresh|robots|charset)[^>]*>", re.IGNORECASE)


class Template:
    """Packed once. Only a few words in its longest paragraph change, which makes each page's text distinct."""

    def __init__(self, html):
        html = _HREF.sub(
            lambda href: f'href="/story/{zlib.crc32(href[1].encode()) % PAGES_PER_HOST}"', _STEERING.sub("", html)
        )
        longest = max(re.finditer(r"<p\b[^>]*>([^<]*)", html), key=lambda match: len(match[1]), default=None)
        cut = longest.end() if longest else len(html)
        self._before, self._after = html[:cut].encode(), html[cut:].encode()
        self._crc = zlib.crc32(self._before)
        self._packed = _pack(self._before, zlib.Z_FULL_FLUSH), _pack(self._after, zlib.Z_FINISH)

    def render(self, words):
        crc = zlib.crc32(self._after, zlib.crc32(words, self._crc))
        end = struct.pack("<II", crc, len(self._before) + len(words) + len(self._after))
        stored = struct.pack("<BHH", 0, len(words), 0xFFFF - len(words)) + words
        return b"".join([b"\x1f\x8b\x08" + bytes(7), self._packed[0], stored, self._packed[1], end])


def _pack(data, flush):
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(data) + packer.flush(flush)


def measure(options):
    templates, serial = [Template(html) for html, _ in corpus.load(options.html)], itertools.count()

    def answer(host, path):
        if path.startswith("/story/"):
            word = "".join("abcdefghij"[int(digit)] for digit in str(next(serial)))
            return templates[zlib.crc32((host + path).encode()) % len(templates)].render(f" See {word}.".encode())
        return None

    # Each of the two goes first once, since a shared machine's speed drifts.
    for who in ("trafilatura", "resiliparse", "lakecrawl", "lakecrawl", "resiliparse"):
        pages = options.pages // 4 if who == "trafilatura" else options.pages
        with FastWeb(ADDRESSES, answer) as web, tempfile.TemporaryDirectory() as folder:
            seeds, root = Path(folder, "seeds.txt"), Path(folder, "crawl")
            seeds.write_text("".join(f"http://{address}:{web.port}/story/0\n" for address in ADDRESSES))
            if who == "lakecrawl":
                command = [
                    BIN / "lakecrawl",
                    "run",
                    root,
                    "--seeds",
                    seeds,
                    "--network",
                    "127.0.0.0/8",
                    "--max-pages",
                    pages,
                ]
            else:
                command = [sys.executable, Path(__file__).with_name("with_scrapy.py"), seeds, folder, pages, who]
            wall_s, cpu_s, peak = run_metered(command)
            name, short_gaps = who if who == "lakecrawl" else f"Scrapy + {who}", web.gaps_under(0.99)
            print(
                f"  {name:22} {web.pages:6} pages {web.pages / wall_s:6.1f} pages/s"
                f" {cpu_s / web.pages * 1000:5.1f} CPU ms/page {peak / 1e9:4.1f} GB  {short_gaps} gaps under 1 s",
                flush=True,
            )
            for row in table(root, "rounds", "pages, seconds"):
                print(f"    a round of {row['pages']} pages: {dict(row['seconds'])}")
