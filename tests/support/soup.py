"""Seeded tag soup, with all the markup that the reader treats apart."""

import random

from tests.support.pages import prose

TAGS = (
    "p div span a b i li ul ol table tr td th thead h1 h2 pre code sup sub del q blockquote nav footer main img "
    "article br math mi script template noscript button details summary dialog svg input time x-box "
    "select textarea figure"
).split()
ATTRIBUTES = (
    *("", "", "", 'href="/a"', 'href="#n"', "href", 'href="/author/x" rel=next', "hidden", 'style="display:block"'),
    *(
        'style="white-space:pre"',
        'class="sr-only"',
        'class="katex"',
        'class="menu"',
        'class="sidenote"',
        "role=heading",
    ),
    *('class="cookie"', 'class="footnote-ref"', 'alt="a gear" src=g.png', "colspan=999", "rowspan=0", "reversed"),
    *("start=-99999999", "type=checkbox disabled", 'data-tex="x^2"', "shadowrootmode=open", "class", "aria-level=x"),
)
TEXTS = (
    *prose("soup", 2),
    " ",
    "\n",
    "1",
    "(",
    ")",
    "$a_1$",
    r"\[x\]",
    "~a~ *b* `c` [d](e)",
    "港口\n码头",
    "&#0;\u200b",
    "😀",
    "source",
)


def soup(seed, pieces=120):
    chance = random.Random(seed)
    parts, opened = [], []
    for _ in range(pieces):
        step = chance.random()
        if step < 0.4:
            opened.append(chance.choice(TAGS))
            parts.append(f"<{opened[-1]} {chance.choice(ATTRIBUTES)}>")
        elif step < 0.7 and opened:
            parts.append(f"</{opened.pop(-1 if chance.random() < 0.9 else 0)}>")
        else:
            parts.append(chance.choice(TEXTS))
        if opened and opened[-1] in ("script", "textarea", "select") and chance.random() < 0.9:
            parts.append(f"</{opened.pop()}>")
    return "".join(parts)
