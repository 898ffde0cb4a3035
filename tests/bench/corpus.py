"""The pages that the benchmarks use: the user's own, or generated ones of about the weight of real pages."""

import random

from crawler_lib.decoding import decode_page
from tests.support.pages import prose


def load(folder):
    """Pairs of HTML and its main text, which may be None."""
    if folder is None:
        return [_generated(number) for number in range(100)]
    pages = []
    for path in sorted(folder.glob("*.html")):
        label = path.with_suffix(".txt")
        html = decode_page(path.read_bytes()).text
        pages.append((html, label.read_text("utf-8-sig") if label.exists() else None))
    return pages


def _generated(number):
    chance = random.Random(number)

    def links(count):
        return "".join(
            f'<li class="item"><a href="/{chance.random()}"><span>Topic {n}</span></a></li>' for n in range(count)
        )

    paragraphs = prose(f"page {number}", chance.randint(5, 50))
    story = "".join(f'<div class="block"><p>{paragraph}</p></div>' for paragraph in paragraphs)
    script = ",".join(f'{{"id":{chance.getrandbits(20)},"kind":"widget","shown":true}}' for _ in range(5000))
    html = (
        f"<!doctype html><title>Page {number}</title><script>state=[{script}]</script><nav><ul>{links(80)}</ul></nav>"
        f'<main>{story}</main><div class="sidebar"><ul>{links(50)}</ul></div><footer><ul>{links(50)}</ul></footer>'
    )
    return html, "\n".join(paragraphs)
