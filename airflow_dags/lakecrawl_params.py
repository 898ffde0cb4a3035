"""The params that several DAGs have, and the flags that they become."""

from typing import Any

from airflow.sdk import Context, Param

_PLACE = r"^(/|s3a?://)[^\x00-\x1f]+$"
ROOT_PARAM = {"type": "string", "pattern": _PLACE, "description": "The crawl: an absolute path, or s3://BUCKET/PREFIX"}
_FLAG_OF = {"seeds_file": "seeds", "settings": "set", "scores": "score"}
_JOINED = ("media", "language", "quality", "mask", "keep")


def words(description: str, **schema: Any) -> Param:
    items = {"type": "string", "minLength": 1}
    return Param(None, type=["null", "array"], description=description, **{"items": items, **schema})


def place(description: str, **schema: Any) -> Param:
    return Param(None, type=["null", "string"], pattern=_PLACE, description=description, **schema)


def number(description: str, minimum: int, **schema: Any) -> Param:
    return Param(None, type=["null", "integer"], minimum=minimum, description=description, **schema)


def text(description: str, **schema: Any) -> Param:
    return Param(None, type=["null", "string"], description=description, **schema)


def choice(description: str, *choices: str, **schema: Any) -> Param:
    return text(description, enum=[None, *choices], **schema)


CONTENT_PARAMS = {
    "include": words("Only URLs like example.org/docs/*, one on each line. Default: all."),
    "exclude": words("No URLs like */print/*, one on each line. Default: none."),
    "media": words("Of html, pdf and text. Default: html.", items={"enum": ["html", "pdf", "text"]}),
}
SETTINGS_PARAMS = {
    "config": place("A TOML file of settings, as an absolute path or on S3. The other params beat it. Default: none."),
    "settings": words("Any other settings, each as KEY=VALUE. Default: those that the crawl has stored."),
}
SCORES_PARAM = words("Each as NAME=MODEL#LABEL or NAME=module:function. Default: those that the crawl has stored.")
_EXPORT = {"section": "Export"}
EXPORT_PARAMS = {
    "export": place("Where to write the corpus: a folder, or s3://BUCKET/PREFIX. Default: no export.", **_EXPORT),
    "export_format": choice("Default: jsonl.", "jsonl", "parquet", "warc", **_EXPORT),
    "export_where": text("Only rows that meet this SQL, such as quality > 0.5. Default: all.", **_EXPORT),
    "export_language": words("Only these ISO 639 codes. Default: all.", **_EXPORT),
    "export_min_words": number("Default: 0.", 0, **_EXPORT),
    "export_quality": words("Only texts that pass these rules, such as gopher. Default: none.", **_EXPORT),
    "export_mask": words("Of email, phone and ip. Default: none.", **_EXPORT),
    "export_tokenizer": text("Count tokens, as by openai-community/gpt2. Default: none.", **_EXPORT),
    "export_since": number("Only what has changed after this round. Default: everything.", 0, **_EXPORT),
    "export_flags": words(
        "Other flags of `lakecrawl export`, each as --flag or --flag=VALUE, such as --overwrite. Default: none.",
        items={"type": "string", "pattern": "^--[a-z]"},
        **_EXPORT,
    ),
}


def flags(context: Context, *names: str) -> list[str]:
    """The flags for those of these params that are set."""
    found = []
    for name in names:
        given = context["params"][name]
        own_name = name.removeprefix("export_")
        values = given if isinstance(given, list) else [given]
        if given and own_name in _JOINED:
            values = [",".join(given)]
        flag = _FLAG_OF.get(own_name, own_name.replace("_", "-"))
        found += [f"--{flag}={value}" for value in values if value not in (None, "")]
    return found


def only_root(context: Context) -> list[str]:
    return ["--", context["params"]["root"]]


def export_flags(context: Context) -> list[str]:
    named = (name for name in EXPORT_PARAMS if name not in ("export", "export_flags"))
    return [*flags(context, *named), *(context["params"]["export_flags"] or ())]
