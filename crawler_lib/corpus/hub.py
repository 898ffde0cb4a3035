"""Downloads one file from Hugging Face's model hub, or finds it in the hub's cache."""

import os
from pathlib import Path

from crawler_lib.errors import InputError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def hub_file(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot get {name} of {repository} from the model hub ({type(error).__name__}). Check the name and the "
            "network, set HF_TOKEN for a gated model, or give a local file."
        ) from None
