"""Pages whose text is plain prose that only their subject gives."""

import random

_NOUNS = (
    "anchor barge canal dyke estuary ferry gull harbour inlet jetty keel lock mast net oar pier quay reed sail".split()
)
_VERBS = "passes shelters carries meets outlasts faces crosses joins".split()
GOOD = (
    "The harbour wall was built in three summers, with stone that came down the river on barges. Each block had "
    "to be lifted by hand at low water, and the men worked only while the tide allowed it.\n"
    "Nobody who lives there now can remember a winter without its shelter. Boats that once were hauled up the beach "
    "stay afloat all year, and children fish from its far end on calm evenings."
)
GERMAN = (
    "Die Hafenmauer wurde in drei Sommern gebaut, mit Steinen, die auf Kähnen den Fluss herunterkamen. Jeder Block "
    "musste bei Ebbe von Hand gehoben werden, und gearbeitet wurde nur, solange das Wasser es zuließ. Heute erinnert "
    "sich niemand mehr an einen Winter ohne ihren Schutz, und an ruhigen Abenden angeln Kinder an ihrem äußeren Ende."
)


def prose(subject, paragraphs=3):
    pick = random.Random(subject).choice

    def sentence():
        return f"The {pick(_NOUNS)} by the {pick(_NOUNS)} {pick(_VERBS)} an old {pick(_NOUNS)}, as it always has."

    return [" ".join(sentence() for _ in range(4)) for _ in range(paragraphs)]


def text_about(subject):
    return "\n\n".join(prose(subject))


def page(subject, *links, head=""):
    return frame("".join(f"<p>{paragraph}</p>" for paragraph in prose(subject)), *links, head=head)


def frame(content, *links, head=""):
    menu = "".join(f'<li><a href="{link}">Go to {number}</a></li>' for number, link in enumerate(links))
    return (
        f"<!doctype html><html><head><title>Harbour notes</title>{head}</head><body><nav><ul>{menu}</ul></nav>"
        f"<main><article>{content}</article></main><footer>Privacy policy. All rights reserved.</footer></body></html>"
    ).encode()


def sitemap(*urls, root="urlset", item="url", lastmod="2024-05"):
    items = "".join(f"<{item}><loc>{url}</loc><lastmod>{lastmod}</lastmod></{item}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'.encode()
