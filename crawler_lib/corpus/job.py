"""The side job `curate`."""

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from crawler_lib.records.curation import (
    CORPUS_COLUMNS,
    CORPUS_COMMENTS,
    CorpusChange,
    CorpusRow,
    Duplicate,
    Estimate,
    Label,
    Match,
    NearPair,
    Scores,
    TokenCount,
)
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import FOCUS
from crawler_lib.storage.store import Store
from crawler_lib.tables.declarations import HOLDS_NOTHING, KEEPS_ERASED_URLS, Holds, Job, Table

if TYPE_CHECKING:
    from crawler_lib.corpus.curate import Curated

SCRATCH = "_curation"
# Labels and scores that are not committed yet. They outlast a curation that fails or is killed.
LABELLED = "_labelled"
SCORED = "_scored"
SIGNATURES = "_signatures"  # of the other corpora that exports have been compared with


def _add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--score",
        action="append",
        default=[],
        metavar="NAME=SOURCE",
        help="a fastText model as FILE#LABEL, s3://…#LABEL or hf://OWNER/REPO#LABEL, or MODULE:FUNCTION; the crawl "
        "remembers it until NAME=none; repeatable",
    )


def _run(store: Store, settings: Settings, score: Any = ()) -> "Curated":
    from crawler_lib.corpus.curate import curate

    return curate(store, settings, score)


CURATION = Job(
    name="curate",
    summary="label and score new texts, find their duplicates, and update the table `corpus`",
    more_help="`export` does this by itself.",
    lease="curation",
    tables={
        "labels": Table(Label, "labeller", Holds(text=True)),
        "near_pairs": Table(NearPair, "similarity", HOLDS_NOTHING),
        "duplicates": Table(Duplicate, "key_hi", Holds(urls=("url", "canonical_url"))),
        "scores": Table(Scores, "text_hash", Holds(text=True)),
        "token_counts": Table(TokenCount, "tokenizer", Holds(text=True)),
        "matches": Table(Match, "step", Holds(urls=("url", "source", "item"))),
        "estimates": Table(Estimate, "key_hi,domain", Holds(derived=True)),
        "corpus_changes": Table(CorpusChange, "changed_round", KEEPS_ERASED_URLS),
        "corpus": Table(
            CorpusRow,
            "fetched_at,changed_round,words",
            Holds(text=True, scrubbed=("url", "seed", "fields.list.element.value")),
            comments=CORPUS_COMMENTS,
            order=CORPUS_COLUMNS,
        ),
    },
    scratch=(SCRATCH, LABELLED, SCORED, SIGNATURES, FOCUS),
    run=_run,
    add_flags=_add_flags,
)
