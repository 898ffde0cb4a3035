"""Accuracy and CPU of the default extractor, beside trafilatura."""

import re
import time
from collections import Counter
from functools import partial
from statistics import mean

import trafilatura

from crawler_lib import extract_text
from tests.bench import corpus

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # each of these characters is a word
WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")


def word_f1(found, wanted):
    found, wanted = (Counter(WORD.findall(text.lower())) for text in (found, wanted))
    return 2 * (found & wanted).total() / (found.total() + wanted.total()) if found or wanted else 1.0


def measure(options):
    pages = corpus.load(options.html)
    for name, extract in (
        ("trafilatura", trafilatura.extract),
        ("lakecrawl", partial(extract_text, format="markdown")),
    ):
        extract(pages[0][0])
        started = time.process_time()
        texts = [extract(html) or "" for html, _ in pages]
        cost_ms = (time.process_time() - started) / len(pages) * 1000
        scores = [word_f1(text, label) for text, (_, label) in zip(texts, pages, strict=True) if label is not None]
        print(f"  {name:12} {cost_ms:5.1f} CPU ms/page" + (f"  F1 {mean(scores):.3f}" if scores else ""))
