"""Reasons, times and sizes in plain words."""

from datetime import UTC, datetime
from http import HTTPStatus

from crawler_lib.records.vocabulary import Exclusion, LeftOut, Reason

MEANINGS: dict[str, str] = {
    Reason.TIMEOUT: "the request took longer than timeout_s",
    Reason.DNS_FAILURE: "the host's name could not be looked up",
    Reason.NO_SUCH_HOST: "DNS knows no such host",
    Reason.UNREACHABLE: "no route leads to the server",
    Reason.CONNECTION_FAILED: "the server refused or dropped the connection",
    Reason.TLS_FAILURE: "the TLS handshake failed; the server may speak only http",
    Reason.BAD_CERTIFICATE: "the server's certificate is not valid; set ca_file for a private authority",
    Reason.BAD_RESPONSE: "the reply was not valid HTTP, or could not be unpacked",
    Reason.TRUNCATED: "the body ended early",
    Reason.NOT_HTML: "its media type is not among --media",
    Reason.TOO_LARGE: "it is larger than max_page_bytes",
    Reason.NOT_A_LISTING: "it is neither a sitemap nor a feed",
    Reason.LOGIN_FAILED: "the login did not work; check its settings and secrets, then `retry`",
    Reason.ENDS_SESSION: "it looks like a link to log out",
    Reason.MOVED_PERMANENTLY: "it has moved for good",
    Reason.MOVED_TEMPORARILY: "it redirects to another host",
    Reason.META_REFRESH: "the page sends its visitors on at once",
    Reason.BAD_REDIRECT: "it redirects to something that is no http(s) URL",
    Reason.REDIRECT_LOOP: "its redirects run in a circle",
    Reason.TOO_MANY_REDIRECTS: "more than five redirects follow one another",
    Reason.NO_TEXT: "the page has no main text; it may need JavaScript",
    Reason.PARSER_TIMEOUT: "parsing it took longer than parse_timeout_s",
    Reason.PARSER_CRASH: "it crashed the parser",
    Reason.ROBOTS_TXT: "the site's robots.txt forbids it",
    Reason.ADDRESS_NOT_ALLOWED: "the host's address is outside --network",
    Reason.DENIED: "the host is on the block list",
    Reason.OUT_OF_SCOPE: "it is outside --scope",
    Reason.EXCLUDED: "it matches --exclude",
    Reason.NOT_INCLUDED: "it matches no --include",
    Reason.NOT_AN_IMAGE: "it is not an image",
    Reason.PDF_SCAN: "the PDF is a scan, and there is no OCR",
    Reason.PDF_ENCRYPTED: "the PDF needs a password, or forbids copying its text",
    Reason.PDF_BROKEN: "the PDF is damaged or cut short",
    Reason.PDF_NO_FONT_MAP: "the PDF's fonts do not say which characters they draw",
    Reason.PDF_TOO_MANY_PAGES: "the PDF has over 2,000 pages",
    Reason.TOO_DEEP: "it lies deeper than --max-depth",
    Reason.NOFOLLOW: "the page that links to it says nofollow; if that host is yours, name it in own_hosts",
    Reason.HOST_PAGE_LIMIT: "the host has reached its own max_pages, or max_pages_per_host",
    Reason.MIRROR: "its host copies another, which has the same path",
    Reason.FORGOTTEN: "it, or where it leads, was erased by `forget`",
    Reason.OPTED_OUT: "a file of its site that was imported later opts out",
    Reason.OUTDATED: "an imported archive says that it has changed, and lacks its new body",
    Exclusion.OPT_OUT: "its site opts out, or its terms could not be read",
    Exclusion.RESTRICTED: "it was fetched with a login or with headers of yours",
    Exclusion.SOFT_404: "it says that there is no such page",
    Exclusion.BOT_CHALLENGE: "it is a challenge for bots",
    Exclusion.JS_SHELL: "it only asks for JavaScript",
    Exclusion.PLACEHOLDER: "it is a parked domain, or stands in for a site that is not there",
    Exclusion.DIRECTORY_LISTING: "it is a server's list of files",
    Exclusion.SAME_TEXT: "another URL has the same text",
    Exclusion.SAME_TARGET: "it and another URL lead to the same page",
    Exclusion.NEAR_DUPLICATE: "another URL has nearly the same text",
    LeftOut.KNOWN: "the crawl has that capture or a better one, or has blocked its URL",
    LeftOut.REVISIT: "it only points to an earlier capture",
    LeftOut.NOT_GET: "it answers a POST or another request that is not a GET",
    LeftOut.FRAME: "it is another site's frame or resource inside a page, such as an advert",
    LeftOut.PDF: "it is a PDF; import again with --media html,pdf to take those",
    LeftOut.NOT_HTTP: "it is not of an http(s) URL",
    LeftOut.BAD_RECORD: "it has no valid date or status, or lacks a segment",
    Reason.URL_TOO_LONG: "it is longer than max_url_length",
    Reason.REPEATING_PATH: "its path repeats itself again and again, as in a trap",
    Reason.ACTION_LINK: "it is a link to reply, share, edit, compare or log in, and not to a page of its own",
    Reason.IGNORED_PARAMETER: "it has a parameter that has not changed its host's texts, and is fetched without that",
    Reason.TOO_MANY_PARAMETERS: "its query has more than 12 parameters, as in a trap",
    Reason.TOO_MANY_LINKS: "its page has more links than max_links_per_page, or its sitemap over 50,000",
    Reason.TOO_MANY_SUBDOMAINS: "its domain has too many hosts that gave no new text; see trap_patience",
    Reason.HOST_QUEUE_FULL: "its host already had max_queued_per_host URLs queued",
    Reason.FRONTIER_FULL: "it made room for better URLs when the frontier had max_queued",
    Reason.TOO_MANY_FEEDS: "its host has given trap_patience feeds already",
    Reason.BARREN_PATTERN: "many URLs of the same pattern gave no new text, as in a trap; see trap_patience",
    Reason.BARREN_HOST: "its host has long given no new text, as in a trap; see trap_patience",
}


def explain(reason: str) -> str:
    if not reason.startswith("http_"):
        return f"{MEANINGS[reason]} ({reason})"
    code = int(reason.removeprefix("http_"))
    phrase = f" {HTTPStatus(code).phrase}" if code in list(HTTPStatus) else ""
    return f"the server answered {code}{phrase} ({reason})"


def moment(epoch_s: float) -> str:
    return f"{datetime.fromtimestamp(epoch_s, UTC):%Y-%m-%d %H:%M:%S} UTC"


def printable(text: str) -> str:
    """Replace control characters, so that text from the web cannot control a terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def duration(seconds: float) -> str:
    for unit, length in (("years", 365 * 86_400), ("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def size(count: float) -> str:
    for unit, length in (("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= length:
            return f"{count / length:,.1f} {unit}"
    return f"{count / 1e3:.0f} KB"
