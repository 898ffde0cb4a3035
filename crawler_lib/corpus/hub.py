"""Downloads one file from Hugging Face's model hub, or finds it in the hub's cache.

A repository is `OWNER/NAME`, or `OWNER/NAME@REVISION` for a branch, a tag or a commit.
"""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from crawler_lib.errors import InputError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

USUAL_MODEL = "model.bin"


def hub_file(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    repository_id, revision = _split(repository)
    try:
        return Path(hf_hub_download(repository_id, name, revision=revision))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot get {name} of {repository} from the model hub ({type(error).__name__}). Check the name and the "
            "network, set HF_TOKEN for a gated model, or give a local file."
        ) from None


def fasttext_file_of(repository: str) -> str:
    """The name of a repository's one fastText model."""
    models = [name for name in _file_names(repository) if name.endswith((".bin", ".ftz"))]
    if USUAL_MODEL in models or not models:
        return USUAL_MODEL
    if len(models) > 1:
        raise InputError(
            f"{repository} has several models: {', '.join(models[:20])}. Name one, as in hf://{repository}/{models[0]}."
        )
    return models[0]


def _file_names(repository: str) -> list[str]:
    """Those on the hub, or where that does not answer, those in the cache."""
    from huggingface_hub import list_repo_files, scan_cache_dir

    repository_id, revision = _split(repository)
    with suppress(Exception):  # its HTTP library's errors have no class in common with its own
        return list_repo_files(repository_id, revision=revision)
    with suppress(Exception):
        copies = (copy for one in scan_cache_dir().repos if one.repo_id == repository_id for copy in one.revisions)
        copy = next(one for one in copies if (revision or "main") in (one.commit_hash, *one.refs))
        return [str(file.file_path.relative_to(copy.snapshot_path)) for file in copy.files]
    return []


def _split(repository: str) -> tuple[str, str | None]:
    repository_id, _, revision = repository.partition("@")
    return repository_id, unquote(revision) or None
