"""The PDF reader against the HTML of the same manuals, and its CPU against PDFium's raw text."""

import gzip
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from crawler_lib import extract_text
from crawler_lib.extract.pdf.reader import read_pdf
from crawler_lib.records.rows import Page
from crawler_lib.settings.model import Settings

PACKAGES = "debian-reference-en r-doc-pdf r-doc-html debian-policy developers-reference maint-guide debian-faq bash-doc"
# Each PDF, and its HTML, under usr/share.
MANUALS = {
    **{f"R/doc/manual/R-{name}.pdf": f"R/doc/manual/R-{name}.html" for name in ("intro", "lang", "exts", "admin")},
    "debian-reference/debian-reference.en.pdf": "debian-reference/[acp][hpr]*.en.html",
    "developers-reference/developers-reference.pdf": "developers-reference/developers-reference.html",
    "doc/debian-policy/policy.pdf.gz": "doc/debian-policy/policy.html/[acu]*.html",
    "doc/maint-guide/maint-guide.en.pdf": "doc/maint-guide/html/*.en.html",
    "doc/debian/FAQ/debian-faq.en.pdf.gz": "doc/debian/FAQ/*.en.html",
    "doc/bash/bashref.pdf": "doc/bash/bashref.html",
}


def measure(options):
    folder = options.manuals
    if not (share := Path(folder, "usr/share")).exists():
        Path(folder).mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", *PACKAGES.split()], cwd=folder, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, folder], check=True)
    print("manual                          pages  precision  recall     F1  raw F1  ms/page  times raw")
    for name, twins in MANUALS.items():
        body = (share / name).read_bytes()
        body = gzip.decompress(body) if name.endswith(".gz") else body
        wanted = "\n".join(extract_text(file.read_text()) or "" for file in sorted(share.glob(twins)))
        page, settings = Page("http://a.test/", "a.test", "page", 0, 0), Settings(text_format="plain")
        raw_s, raw_pages = least_cpu(raw_text, body)
        own_s, content = least_cpu(read_pdf, page, body, settings)
        precision, recall, f1 = word_scores(content.text, wanted)
        raw_f1, pages = word_scores("\n".join(raw_pages), wanted)[2], len(raw_pages)
        figures = (
            f"{precision:10.3f} {recall:7.3f} {f1:6.3f} {raw_f1:7.3f} {1000 * own_s / pages:8.1f} {own_s / raw_s:10.1f}"
        )
        print(f"{Path(name).name:30} {pages:6} {figures}")


def raw_text(body):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]


def least_cpu(work, *arguments):
    times = []
    for _ in range(2):
        started, result = time.process_time(), work(*arguments)
        times.append(time.process_time() - started)
    return min(times), result


def word_scores(text, wanted):
    found, true = (Counter(re.findall(r"\w+", one.lower())) for one in (text, wanted))
    precision, recall = ((found & true).total() / words.total() for words in (found, true))
    return precision, recall, 2 * precision * recall / (precision + recall)
