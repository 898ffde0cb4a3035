"""Names a licence of text as SPDX does, from its address or from its name in words."""

import re

_CC_URL = re.compile(r"creativecommons\.org/licen[sc]es/((?:by|nc|nd|sa)(?:-(?:nc|nd|sa))*)(?:/(\d\.\d))?", re.I)
_OTHER_URLS = (
    (re.compile(r"creativecommons\.org/publicdomain/zero", re.I), "CC0-1.0"),
    (re.compile(r"creativecommons\.org/publicdomain/mark", re.I), "CC-PDM-1.0"),
    (re.compile(r"gnu\.org/(?:copyleft|licenses)/(?:old-licenses/)?fdl-?1\.3", re.I), "GFDL-1.3"),
    (re.compile(r"gnu\.org/(?:copyleft|licenses)/(?:old-licenses/)?fdl", re.I), "GFDL"),
    (re.compile(r"open-government-licence/version/([123])", re.I), "OGL-UK-{}.0"),
)
_CC_SHORT = re.compile(r"\bCC[ -]?(BY(?:[ -](?:NC|ND|SA)\b)*)\b(?:[ -]v?(\d\.\d))?", re.I)
_CC_ZERO = re.compile(r"\bCC0\b|Creative Commons Zero")
_CC_LONG = re.compile(r"Creative Commons\W{1,3}(?:License\W{1,3})?(Attribution(?:[^.;]|\.\d){0,70})", re.I)
_TERMS = (("NC", "noncommercial"), ("ND", "noderiv"), ("SA", "sharealike"))
_VERSION = re.compile(r"\b[1-4]\.[05]\b")
_GFDL = re.compile(r"GNU Free Documentation License(?:,? Version (1\.[123]))?", re.I)
# What a statement is about, if not the text
OTHER_WORKS = re.compile(
    r"(?i)\b(?:photo\w*|foto\w*|images?|pictures?|bild\w*|illustrations?|icons?|logos?|graphics?|maps?|tiles|karte\w*"
    r"|openstreetmap|music|musik|audio|songs?|videos?|fonts?|themes?|templates?|design\w*|scripts?|software|code|data"
    r"|flickr|wikimedia|credit|emojis?|artwork)\b"
)
THE_TEXT = re.compile(
    r"(?i)\b(?:texts?|texte?s?|textos?|contents?|inhalte?|conten[iu]\w*|articles?|artikel|posts?|contributions|materials?"
    r"|documentation|document|this (?:work|page|site|website|blog|book|paper|report)"
    r"|dieses werk|œuvre|obra)\b|текст|материал"
    r"|本文|内容|作品"
)
IS_LICENSED = re.compile(
    r"(?i)licen[sc]|lizen[sz]|available under|released under|distributed under|rights reserved"
    r"|лиценз|许可|协议|ライセンス"
)
_MAY_NAME_ONE = ("CC BY", "CC-BY", "CC0", "reative Commons", "Free Documentation", "cc by", "cc-by")


def license_at(url: str) -> str | None:
    if found := _CC_URL.search(url):
        return _creative_commons(found[1].upper().split("-"), found[2])
    for pattern, name in _OTHER_URLS:
        if found := pattern.search(url):
            return name.format(*found.groups())
    return None


def license_named(words: str) -> tuple[str, int] | None:
    """The licence that a text names, and where."""
    if not any(sign in words for sign in _MAY_NAME_ONE):
        return None
    if found := _CC_SHORT.search(words):
        return _creative_commons(re.split("[ -]", found[1].upper()), found[2]), found.start()
    if found := _CC_LONG.search(words):
        letters = re.sub("[^a-z]", "", found[1].lower())
        version = _VERSION.search(found[1])
        terms = ["BY", *(term for term, name in _TERMS if name in letters)]
        return _creative_commons(terms, version[0] if version else None), found.start()
    if found := _CC_ZERO.search(words):
        return "CC0-1.0", found.start()
    if found := _GFDL.search(words):
        return f"GFDL-{found[1]}" if found[1] else "GFDL", found.start()
    return None


def is_about_the_text(before: str) -> bool | None:
    """Whether the words before a licence's name speak of the text, or of another work. None if of neither."""
    clause = re.split(r"[.;|•·] ", before)[-1]
    # In "images are excluded, and the text is under", or "the text, but not the images, is under"
    clause = re.sub(r"(?i)\b(?:except|excluding|but not|unless|other than)\b[^,)]{0,80}[,)]", " ", clause)
    # The first that is named is what the sentence is about, as in "the music in this post".
    text, other = THE_TEXT.search(clause), OTHER_WORKS.search(clause)
    if text and other and re.fullmatch(r"\W*(?:and|&|und|et)?\W*", clause[other.end() : text.start()]):
        return True
    if text and not (other and other.start() < text.start()):
        return True
    return False if other else None


def stated_in(words: str) -> str | None:
    """The licence that a sentence says its own document is under."""
    if named := license_named(words):
        before = words[max(named[1] - 300, 0) : named[1]]
        if is_about_the_text(before) and (IS_LICENSED.search(words) or "©" in before):
            return named[0]
    return None


def _creative_commons(terms: list[str], version: str | None) -> str:
    ordered = [term for term in ("BY", "NC", "ND", "SA") if term in terms]
    return "-".join(["CC", *ordered, *([version] if version else [])])
