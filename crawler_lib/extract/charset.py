"""Decodes a page as a browser does: BOM, HTTP header, meta tag, valid UTF-8, and only then a guess."""

import codecs
import re

import webencodings

META_SCAN_BYTES = 65_536  # browsers honour a meta tag well past the 1,024 bytes that they must scan
GUESS_BYTES = 65_536
_BOMS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16le"), (codecs.BOM_UTF16_BE, "utf-16be"))
_IN_HEADER = re.compile(r"charset\s*=\s*[\"']?\s*([\w:.-]+)", re.IGNORECASE)
_TAGS = re.compile(rb"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|(<meta[\s/][^>]{0,1000})", re.IGNORECASE | re.S)
_ATTRIBUTE = re.compile(r"([\w-]+)\s*=\s*(?:\"([^\"]*)|'([^']*)|([^\s>]*))")
_XML = re.compile(rb"<\?xml[^>]{0,100}encoding\s*=\s*[\"']([\w.-]+)")
_RUN_OUTSIDE_ASCII = re.compile(rb"[^<>\x80-\xff]{0,60}[\x80-\xff][^<>]*")
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
# Where WHATWG's decoder covers more than Python's codec of the same name.
_WIDER = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
_GUESSES = {
    **{f"cp{number}": f"windows-{number}" for number in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 874)},
    "cp932": "shift_jis",
    "euc_jp": "euc-jp",
    "gb18030": "gbk",
    "big5": "big5",
    "cp949": "euc-kr",
    "koi8_r": "koi8-r",
    "iso8859_2": "iso-8859-2",
}


def to_utf8(body: bytes, content_type: str | None) -> tuple[bytes, str]:
    """The page in valid UTF-8, which is what the HTML parser reads, and the WHATWG name of its charset."""
    for bom, name in _BOMS:
        if body.startswith(bom):
            return _recode(body[len(bom) :], name), name
    charset = _named_in(content_type or "") or _from_markup(body)
    if charset in (None, "utf-8") and _is_utf8(body):
        return body, "utf-8"
    charset = charset or _guess(body)
    return _recode(body, charset), charset


def encode_as(text: str, charset: str) -> bytes:
    """Text as a browser would send it in a query from a page in this charset."""
    return text.encode("utf-8" if charset.startswith("utf-") else _codec(charset), "xmlcharrefreplace")


def _recode(body: bytes, charset: str) -> bytes:
    if charset == "windows-1252":
        return codecs.charmap_decode(body, "strict", _WINDOWS_1252)[0].encode()
    return body.decode(_codec(charset), "replace").encode("utf-8", "replace")


def _codec(charset: str) -> str:
    return _WIDER.get(charset) or str(webencodings.lookup(charset).codec_info.name)


def _is_utf8(body: bytes) -> bool:
    try:
        return body.isascii() or bool(body.decode())
    except UnicodeDecodeError:
        return False


def _by_label(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == "replacement":
        return None
    return "windows-1252" if encoding.name == "x-user-defined" else str(encoding.name)


def _named_in(content_type: str) -> str | None:
    match = _IN_HEADER.search(content_type)
    return _by_label(match[1]) if match else None


def _from_markup(body: bytes) -> str | None:
    named = (_in_meta(tag[1].decode("latin-1")) for tag in _TAGS.finditer(body, 0, META_SCAN_BYTES) if tag[1])
    charset = next(filter(None, named), None)
    if charset is None and (declaration := _XML.match(body)):
        charset = _by_label(declaration[1].decode())
    # Markup that could be read as ASCII is not UTF-16, whatever it says.
    return "utf-8" if charset and charset.startswith("utf-16") else charset


def _in_meta(tag: str) -> str | None:
    attributes = {name.lower(): "".join(values) for name, *values in _ATTRIBUTE.findall(tag)}
    if "charset" in attributes:
        return _by_label(attributes["charset"].strip(" /;"))
    is_header = attributes.get("http-equiv", "").lower() == "content-type"
    return _named_in(attributes.get("content", "")) if is_header else None


def _guess(body: bytes) -> str:
    """Judges by the text outside ASCII, which markup and scripts would drown."""
    from charset_normalizer import from_bytes

    sample = b"\n".join(_RUN_OUTSIDE_ASCII.findall(body, 0, 16 * GUESS_BYTES))[:GUESS_BYTES]
    as_utf8 = sample.decode("utf-8", "replace")
    if 10 * as_utf8.count("\ufffd") < len(as_utf8) - len(as_utf8.encode("ascii", "ignore")):
        return "utf-8"  # with a stray byte
    matches = from_bytes(sample, cp_isolation=list(_GUESSES), preemptive_behaviour=False)
    if (best := matches.best()) is None:
        return "windows-1252"
    # Latin charsets often fit equally well, and then the commonest is the best bet.
    as_good = (one for one in matches if one.chaos <= best.chaos and one.coherence >= best.coherence - 0.05)
    if any("cp1252" in one.could_be_from_charset for one in as_good):
        return "windows-1252"
    return _GUESSES.get(best.encoding, "windows-1252")
