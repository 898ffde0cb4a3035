"""An export's dataset card: a README.md with the header that Hugging Face reads."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from crawler_lib.corpus.export.target import COPIES, DATA, MARK
from crawler_lib.extract.writers.escaping import backticks_around
from crawler_lib.settings.export import ExportOptions, Keep
from crawler_lib.web.robots import PRODUCT_TOKEN

MOST_ROWS = 25
_SIZES = (
    "n<1K",
    "1K<n<10K",
    "10K<n<100K",
    "100K<n<1M",
    "1M<n<10M",
    "10M<n<100M",
    "100M<n<1B",
    "1B<n<10B",
    "10B<n<100B",
)
_NOT_FILTERS = {"format", "shard_mb", "tokenizer"}
_AIM = ("scope", "include", "exclude", "media", "max_depth", "max_pages", "recrawl_days")


def dataset_card(name: str, manifest: Mapping[str, Any], options: ExportOptions, columns: Mapping[str, str]) -> str:
    """`columns` has the types for a reader that would otherwise guess them from the first rows."""
    rows, by_language = manifest["rows"], manifest["rows_by_language"]
    files = f"{COPIES if manifest['parquet_copies'] else DATA}/train-*"
    header: dict[str, Any] = {
        "pretty_name": name,
        "language": [code for code in by_language if code != "zxx"],
        "task_categories": ["text-generation"],
        "size_categories": [_SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]],
        "tags": ["lakecrawl"],
        "configs": [{"config_name": "default", "data_files": [{"split": "train", "path": files}]}],
    }
    if columns:
        header["dataset_info"] = {"features": [{"name": column, "dtype": dtype} for column, dtype in columns.items()]}
    sections = [
        MARK,
        f"# {_code(name)}",
        *_summary(manifest, options),
        *_sources(manifest),
        *_filters(manifest, options),
    ]
    text = "\n\n".join([*sections, *_consent(manifest, options), *_for_a_training_summary(manifest)])
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n\n{text}\n"


def _summary(manifest: Mapping[str, Any], options: ExportOptions) -> Iterator[str]:
    what = "Raw web pages" if options.format == "warc" else "The text of web pages"
    yield f"{what}, exported by lakecrawl {manifest['lakecrawl']} on {manifest['exported_at'][:10]}."
    facts = [f"Rows: {manifest['rows']:,}, as of round {manifest['round']}"]
    if options.tokenizer:
        facts.append(f"Tokens: {manifest['tokens']:,}, by the tokenizer {_code(manifest['options']['tokenizer'])}")
    if manifest["rows"]:
        facts.append(f"Fetched: from {manifest['first_fetched_at'][:10]} to {manifest['last_fetched_at'][:10]}")
    facts += [f"Score {_code(name)}: {_code(source)}" for name, source in manifest["scores"].items()]
    yield _list(facts)


def _sources(manifest: Mapping[str, Any]) -> Iterator[str]:
    yield "## Sources"
    yield _list(f"{name}: {_code(value)}" for name in _AIM if (value := manifest["settings"][name]) not in (None, []))
    for what in ("host", "language") if manifest["rows"] else ():
        rows, tokens = manifest[f"rows_by_{what}"], manifest.get(f"tokens_by_{what}")
        lines = [f"| {what} | rows |{' tokens |' * bool(tokens)}", f"|---|--:|{'--:|' * bool(tokens)}"]
        for name, count in list(rows.items())[:MOST_ROWS]:
            lines.append(f"| {_code(name)} | {count:,} |" + (f" {tokens.get(name, 0):,} |" if tokens else ""))
        yield "\n".join(lines) + "\n\n`manifest.json` has more." * (len(rows) > MOST_ROWS)


def _filters(manifest: Mapping[str, Any], options: ExportOptions) -> Iterator[str]:
    yield "## Filters"
    given = options.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_FILTERS)
    yield (
        _list(f"{name}: {_code(manifest['options'][name])}" for name in given) or "The export had the default filters."
    )
    removed = (f"| {step} | {-count:,} |" for step, count in manifest["removed"].items())
    exported = manifest["pages"] - sum(manifest["removed"].values())
    first = f"| pages with text | {manifest['pages']:,} |"
    yield "\n".join(["| step | pages |", "|---|--:|", first, *removed, f"| exported | {exported:,} |"])


def _consent(manifest: Mapping[str, Any], options: ExportOptions) -> Iterator[str]:
    def fate(kind: Keep) -> str:
        return "**included**" if kind in options.keep else "left out"

    yield "## Consent"
    facts = [
        "lakecrawl obeyed robots.txt for every page that it fetched.",
        f"Pages that opt out are {fate(Keep.OPT_OUTS)}. The signals are `noindex`, `noai`, `noarchive`, `nocache`, "
        "TDM reservations, `Content-Signal`, `Content-Usage` and RSL licences, as they were when the page was fetched.",
        "Pages that robots.txt closes to two or more well-known training crawlers, without naming lakecrawl, are "
        f"{fate(Keep.OPT_OUTS if Keep.OPT_OUTS in options.keep else Keep.AI_CRAWLER_BANS)}.",
        f"Pages that were fetched with a login or with the operator's own headers are {fate(Keep.RESTRICTED)}.",
    ]
    if manifest["has_imports"]:
        facts.append(
            "Some pages were imported from WARC files, under the robots.txt and tdmrep.json of the archives and of the "
            f"crawl. For {manifest['rows_without_site_files']:,} of the rows neither file is known, so only their own "
            "headers and tags were read."
        )
    yield _list(facts)
    yield "## Licences"
    yield (
        "The texts belong to their authors, and this card grants no licence. Each row's `license` is what its own page "
        "states. Where a seed's `metadata` names another, go by the page's."
    )
    counts = [f"| {_code(name)} | {count:,} |" for name, count in manifest["rows_by_license"].items()]
    yield "\n".join(["| licence | pages |", "|---|--:|", *counts])


def _for_a_training_summary(manifest: Mapping[str, Any]) -> Iterator[str]:
    domains = manifest["domains"]
    yield "## For a summary of training content"
    yield "These are the facts that the EU's template asks about crawled data. They are no legal advice."
    facts = [
        f"Crawler: lakecrawl {manifest['lakecrawl']}, which robots.txt knows as `{PRODUCT_TOKEN}`.",
        "Purpose: to collect the text of web pages, for training language models.",
        "Behaviour: it obeys robots.txt, makes one request at a time to a host, and rests "
        f"{manifest['settings']['delay_s']:g} s or more after each, unless the host has a delay of its own. It runs no "
        "JavaScript, and does not get round paywalls or captchas.",
        "Opt-outs that it honours: see Consent.",
    ]
    if manifest["rows"]:
        facts.append(f"Period: from {manifest['first_fetched_at'][:10]} to {manifest['last_fetched_at'][:10]}.")
    if domains["imported_pages"]:
        sets = (
            f", among them Common Crawl's {_code(manifest['common_crawl_sets'])}"
            if manifest["common_crawl_sets"]
            else ""
        )
        facts.append(f"Not crawled by us: {domains['imported_pages']:,} pages from WARC files{sets}.")
    if domains["crawled"]:
        tenth = math.ceil(domains["crawled"] / 10)
        which = "is" if tenth == len(domains["largest"]) else f"has {tenth:,}, and starts with"
        facts.append(
            f"Of {domains['crawled']:,} crawled domains, the top tenth by size {which}: {_code(domains['largest'])}."
        )
    yield _list([*facts, "`domains.csv` has all the domains, the largest first."])


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _code(value: object) -> str:
    text = " ".join((", ".join(value) if isinstance(value, list) else str(value)).split())
    ticks, padding = backticks_around(text, 1), " " * ("`" in text)
    return f"{ticks}{padding}{text}{padding}{ticks}"
