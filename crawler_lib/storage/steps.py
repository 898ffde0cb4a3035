"""The steps of a round and their results. An open round keeps these as JSON, so they are part of the format.

Give a new field a default: a round that an older release left open is then finished like any other.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.records.rounds import Check
from crawler_lib.records.vocabulary import Decision
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.workspace import Step


class WarcFile(NamedTuple):
    source: str
    size: int
    fingerprint: str
    listed_by: str | None = None  # the origin of the remote list that names it, where the user did not


@dataclass(frozen=True, kw_only=True)
class RoundSpec:
    """What a round sets out to do. It is stored first, so that a driver which takes over does the same."""

    started_at: float = 0.0
    kind: str = "crawl"  # a name in `rounds.kinds`
    inbox: list[str] = field(default_factory=list)
    relink: bool = False
    link_rules: str = ""
    reparse: list[int] | None = None  # the rounds whose pages it parses again
    schedule: bool = False
    round_s: float = 0.0
    forgotten: int = 0
    take_pending: bool = False  # merge all the pending links first
    relink_after: int = 0  # with `relink`, it takes the documents of the rounds after this
    relink_last: int | None = None  # and up to this, unless it takes all the rest
    warcs: list[WarcFile] = field(default_factory=list)  # to import


@dataclass(frozen=True)
class StagedFiles:
    """Staged files to merge into the tables, and their counts."""

    frontier: list[str]
    hosts: list[str]
    removals: list[str]
    new_urls: int
    shortened: int  # pages whose links have come nearer to the seeds
    statuses: dict[str, int]  # how the frontier's counts move
    outcomes: dict[str, int]
    rejected: dict[str, int]
    replacements: list[str] = field(default_factory=list)
    bucket: Bucket = EVERYTHING  # in which all the rows of `frontier` lie
    # The links into other buckets. Unless it is None, this bucket's pending links are among the rows above.
    pending: list[str] | None = None
    seed_metadata: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    site_files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scheduled:
    changes: StagedFiles
    adopted: dict[str, int]  # the versions of the side jobs' tables that it took in
    recrawl_rules: str
    refresh_at: float | None


@dataclass(frozen=True)
class SlotPlan:
    slot: int
    region: str | None
    hosts: int  # with a budget
    urls: int
    files: list[str]
    max_pages: int | None = None


@dataclass(frozen=True)
class Plan:
    settings: Settings
    seconds: float
    home_slots: int
    slots: list[SlotPlan]
    bucket: Bucket = EVERYTHING


@dataclass(frozen=True)
class Sealed:
    """The final output of a fetch. Whatever a stray task writes later is ignored."""

    pages: list[DataFile]
    outcomes: list[DataFile]
    snapshots: list[DataFile]
    requests: int  # as the tasks counted them
    lost_slots: list[int]
    absent_slots: list[int]  # of a region that did not start, or on machines whose network is down
    quiet_at: float
    outage: str | None
    ended_by: str
    answers: dict[str, int] = field(default_factory=dict)  # by their HTTP status


@dataclass
class ParseCounts:
    pages: int = 0  # with a body
    revisited: int = 0  # of those
    changed: int = 0  # of those
    unchanged: int = 0  # revisits with no new body
    compared: int = 0  # pages and listings that were compared with a stored copy
    visible: int = 0  # pages with any visible text
    kept_thousandths: int = 0  # the sum of their `kept_share`


@dataclass(frozen=True)
class Parsed:
    documents: list[DataFile] = field(default_factory=list)
    texts: list[DataFile] = field(default_factory=list)
    found: list[DataFile] = field(default_factory=list)
    counts: ParseCounts = field(default_factory=ParseCounts)
    rejected: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class WarcResult:
    file: WarcFile
    pages: list[DataFile]
    records: int
    skipped: dict[str, int]
    damage: str | None
    is_missing: bool = False
    revisits: int = 0  # among the rows of `pages`
    site_files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Captures:
    """What an import keeps: files of pages, of their rows of `frontier`, and of `imports` and `site_files`."""

    pages: list[DataFile]
    outcomes: list[str]
    imports: str
    site_files: list[str] = field(default_factory=list)


class Rewrite(NamedTuple):
    """A file that holds something to erase or to compact, and its replacement if any row is left."""

    old: DataFile
    new: DataFile | None
    removed: dict[str, int]


@dataclass(frozen=True)
class Erasable:
    counts: dict[str, int]
    rewrites: list[Rewrite]


OPEN = Step[RoundSpec]("open", RoundSpec)
INBOX = Step[StagedFiles]("inbox", StagedFiles)
INBOX_MERGE = Step[None]("inbox_merge", None)
SCHEDULE = Step[Scheduled]("schedule", Scheduled)
SCHEDULE_MERGE = Step[None]("schedule_merge", None)
MIRRORS = Step[int]("mirrors", int)
PLAN = Step[Plan]("plan", Plan)
FETCH = Step[Sealed]("fetch", Sealed)
STORE = Step[None]("store", None)
PARSE = Step[Parsed]("parse", Parsed)
STAGE = Step[StagedFiles]("stage", StagedFiles)
CHECK = Step[list[Check]]("check", list[Check])
PUBLISHING = Step[Decision | None]("publishing", Decision | None)
STAGE_DECIDED = Step[StagedFiles]("stage_decided", StagedFiles)
MERGE = Step[None]("merge", None)
IMPORT = Step[list[WarcResult]]("import", list[WarcResult])
IMPORT_CHOICE = Step[Captures]("import_choice", Captures)
RESTORE = Step[dict[int, list[DataFile]]]("parse_restore", dict[int, list[DataFile]])
COMPACT = Step[list[Rewrite]]("compact", list[Rewrite])
ERASE_SURVEY = Step[Erasable]("erase_survey", Erasable)
ERASE = Step[None]("erase", None)
ERASE_FILES = Step[None]("erase_files", None)
