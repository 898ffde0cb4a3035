"""The words for what became of a URL. They are stored in the tables, and so are part of the format."""

from enum import StrEnum


class Status(StrEnum):
    QUEUED = "queued"
    FETCHED = "fetched"  # only inside an open round: stored, and waiting for the parser
    PARSED = "parsed"
    REDIRECTED = "redirected"
    BLOCKED = "blocked"
    GONE = "gone"
    SKIPPED = "skipped"
    FAILED = "failed"
    DELETED = "deleted"  # only inside an open round: the merge deletes the row


class Kind(StrEnum):
    """What a request is for. Sitemaps and feeds are *listings*, and have rows in the frontier as pages do."""

    PAGE = "page"
    SITEMAP = "sitemap"
    FEED = "feed"
    IMAGE = "image"  # that a rule's field downloads
    STYLE = "style"  # a style sheet, which only the picker asks for
    ROBOTS = "robots"
    TDMREP = "tdmrep"
    LOGIN = "login"
    LICENSE = "license"
    ISSUER = "issuer"  # a certificate that a server leaves out of its chain


LISTINGS = (Kind.SITEMAP, Kind.FEED)
ASSETS = (Kind.IMAGE, Kind.STYLE)
IN_FRONTIER = (Kind.PAGE, *LISTINGS, *ASSETS)


class Source(StrEnum):
    """Where a response's content is."""

    WEB = "web"
    STORE = "store"  # it is unchanged, so an earlier row has the body


class Layer(StrEnum):
    BASE = "base"
    DAILY = "daily"
    REALTIME = "realtime"


class Reason(StrEnum):
    """Why a URL gave no text, or a link was not queued. An HTTP error is `http_` and its code."""

    # The network
    TIMEOUT = "timeout"
    DNS_FAILURE = "dns_failure"
    NO_SUCH_HOST = "no_such_host"
    UNREACHABLE = "unreachable"
    CONNECTION_FAILED = "connection_failed"
    TLS_FAILURE = "tls_failure"
    BAD_CERTIFICATE = "bad_certificate"
    # The reply
    BAD_RESPONSE = "bad_response"
    TRUNCATED = "truncated"
    NOT_HTML = "not_html"
    TOO_LARGE = "too_large"
    NOT_A_LISTING = "not_a_listing"
    NOT_AN_IMAGE = "not_an_image"
    LOGIN_FAILED = "login_failed"
    # Redirects
    MOVED_PERMANENTLY = "moved_permanently"
    MOVED_TEMPORARILY = "moved_temporarily"
    META_REFRESH = "meta_refresh"
    BAD_REDIRECT = "bad_redirect"
    REDIRECT_LOOP = "redirect_loop"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    # The parser
    NO_TEXT = "no_text"
    PARSER_TIMEOUT = "parser_timeout"
    PARSER_CRASH = "parser_crash"
    PDF_SCAN = "pdf_scan"
    PDF_ENCRYPTED = "pdf_encrypted"
    PDF_BROKEN = "pdf_broken"
    PDF_NO_FONT_MAP = "pdf_no_font_map"
    PDF_TOO_MANY_PAGES = "pdf_too_many_pages"
    # Rules
    ROBOTS_TXT = "robots_txt"
    ADDRESS_NOT_ALLOWED = "address_not_allowed"
    DENIED = "denied"
    OUT_OF_SCOPE = "out_of_scope"
    EXCLUDED = "excluded"
    NOT_INCLUDED = "not_included"
    TOO_DEEP = "too_deep"
    NOFOLLOW = "nofollow"
    HOST_PAGE_LIMIT = "host_page_limit"
    MIRROR = "mirror"
    ENDS_SESSION = "ends_session"
    FORGOTTEN = "forgotten"
    OPTED_OUT = "opted_out"  # by a site's file that was imported after the page
    OUTDATED = "outdated"  # an archive says that the page has changed since, and lacks the new body
    # Traps and caps
    URL_TOO_LONG = "url_too_long"
    REPEATING_PATH = "repeating_path"
    ACTION_LINK = "action_link"
    IGNORED_PARAMETER = "ignored_parameter"
    TOO_MANY_PARAMETERS = "too_many_parameters"
    TOO_MANY_LINKS = "too_many_links"
    TOO_MANY_SUBDOMAINS = "too_many_subdomains"
    TOO_MANY_FEEDS = "too_many_feeds"
    HOST_QUEUE_FULL = "host_queue_full"
    FRONTIER_FULL = "frontier_full"
    BARREN_PATTERN = "barren_pattern"
    BARREN_HOST = "barren_host"


UNREADABLE_PDF = tuple(reason for reason in Reason if reason.startswith("pdf_"))
# What a healthy site looks like from a machine whose own network is down.
NO_ANSWER = (Reason.TIMEOUT, Reason.DNS_FAILURE, Reason.NO_SUCH_HOST, Reason.UNREACHABLE)


class Via(StrEnum):
    """How a URL was found."""

    SEED = "seed"
    CRAWL = "crawl"  # a seed from an earlier crawl
    LINK = "link"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    FEED = "feed"
    ROBOTS = "robots"
    FIELD = "field"  # of a site rule
    IMPORT = "import"
    GUESS = "guess"  # /sitemap.xml


class Exclusion(StrEnum):
    """Why a page with text is not in the corpus."""

    OPT_OUT = "opt_out"
    RESTRICTED = "restricted"
    SOFT_404 = "soft_404"
    BOT_CHALLENGE = "bot_challenge"
    JS_SHELL = "js_shell"
    PLACEHOLDER = "placeholder"
    DIRECTORY_LISTING = "directory_listing"
    SAME_TEXT = "same_text"
    SAME_TARGET = "same_target"
    NEAR_DUPLICATE = "near_duplicate"
    REDIRECT = "redirect"  # it has no text of its own


class LeftOut(StrEnum):
    """Why a WARC record was not imported, beside the reasons of a crawl."""

    KNOWN = "known"
    REVISIT = "revisit"
    PDF = "pdf"
    NOT_HTTP = "not_http"
    BAD_RECORD = "bad_record"
    NOT_GET = "not_get"
    FRAME = "frame"


class Decision(StrEnum):
    """What an operator makes of a blocked round."""

    RETRY = "retry"
    ACCEPT = "accept"
    DISCARD = "discard"


OWN_NETWORK = "own_network_up"  # the check that an outage fails


def http_reason(code: int) -> str:
    return f"http_{code}"
