"""Pages whose text is plain prose that only their subject gives."""

import random

_NOUNS = (
    "anchor barge canal dyke estuary ferry gull harbour inlet jetty keel lock mast net oar pier quay reed sail".split()
)
_VERBS = "passes shelters carries meets outlasts faces crosses joins".split()


def prose(subject, paragraphs=3):
    pick = random.Random(subject).choice

    def sentence():
        return f"The {pick(_NOUNS)} by the {pick(_NOUNS)} {pick(_VERBS)} an old {pick(_NOUNS)}, as it always has."

    return [" ".join(sentence() for _ in range(4)) for _ in range(paragraphs)]


def text_about(subject):
    return "\n".join(prose(subject))


def page(subject, *links, head=""):
    return frame("".join(f"<p>{paragraph}</p>" for paragraph in prose(subject)), *links, head=head)


def frame(content, *links, head=""):
    menu = "".join(f'<li><a href="{link}">Go to {number}</a></li>' for number, link in enumerate(links))
    return (
        f"<!doctype html><html><head><title>Harbour notes</title>{head}</head><body><nav><ul>{menu}</ul></nav>"
        f"<main><article>{content}</article></main><footer>Privacy policy. All rights reserved.</footer></body></html>"
    ).encode()
