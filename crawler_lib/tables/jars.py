"""Fetches the jars of Delta and S3A from Maven once."""

import hashlib
import os
import shutil
from http.client import HTTPException
from importlib import metadata
from pathlib import Path
from urllib.request import urlopen

from crawler_lib.errors import CrawlError
from crawler_lib.storage.local import LocalStore

MAVEN_CENTRAL = "https://repo1.maven.org/maven2"
# Delta's other dependencies are in Spark already, or serve features that we do not use.
_DELTA = (
    "delta-spark_4.1_2.13",
    "delta-storage",
    "delta-kernel-api",
    "delta-kernel-defaults",
    "delta-kernel-unitycatalog",
)
_UNITY_CATALOG = {  # for each minor version of Delta
    "4.2": ("0.4.1", ["client"]),
    "4.3": ("0.5.0", ["client", "hadoop"]),
    "4.4": ("0.6.0", ["client", "hadoop"]),
}
# About 650 MB, so only for a ROOT on S3. hadoop-aws has the version of pyspark's hadoop-client-api.
S3A = (
    ("org.apache.hadoop", "hadoop-aws", "3.4.2"),
    ("software.amazon.awssdk", "bundle", "2.29.52"),
    ("software.amazon.s3.analyticsaccelerator", "analyticsaccelerator-s3", "1.2.1"),
)
SILENCE_S = 120


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lakecrawl"


def delta_artifacts(delta_version: str) -> list[tuple[str, str, str]]:
    """The Maven coordinates of the jars that go with a version of the package delta-spark."""
    minor = delta_version.rpartition(".")[0]
    if minor not in _UNITY_CATALOG:
        raise CrawlError(f"lakecrawl has no jars for delta-spark {delta_version}. Install 'delta-spark>=4.2,<4.5'.")
    unity_version, parts = _UNITY_CATALOG[minor]
    unity = [("io.unitycatalog", f"unitycatalog-{part}", unity_version) for part in parts]
    return [*(("io.delta", name, delta_version) for name in _DELTA), *unity]


def spark_jars(s3: bool = False) -> list[Path]:
    own = os.environ.get("LAKECRAWL_JARS")
    delta_version = metadata.version("delta-spark")
    # Profiles put a whole folder on the class path, so each set of versions has its own.
    versions = "-".join([delta_version, *(version for _, _, version in S3A)])
    folder = Path(own).absolute() if own else cache_folder() / "jars" / versions
    deltas = sorted(jar.name for jar in folder.glob("delta-spark_*.jar"))
    if len(deltas) > 1:
        raise CrawlError(f"{folder} has {' and '.join(deltas)}. Keep only the jars of Delta {delta_version} there.")
    wanted = [*delta_artifacts(delta_version), *(S3A if s3 else ())]
    jars = {folder / f"{artifact[1]}-{artifact[2]}.jar": artifact for artifact in wanted}
    if missing := {jar: artifact for jar, artifact in jars.items() if not jar.exists()}:
        if own:
            raise CrawlError(
                f"LAKECRAWL_JARS is {own}, which lacks {', '.join(jar.name for jar in missing)}. "
                f"Run `lakecrawl jars{' --s3' if s3 else ''}` on a machine that reaches Maven, and copy what it lists."
            )
        for jar, artifact in missing.items():
            _fetch(jar, *artifact)
    return list(jars)


def _fetch(jar: Path, group: str, name: str, version: str) -> None:
    """Download one jar, and compare it with the repository's checksum."""
    mirror = os.environ.get("LAKECRAWL_MAVEN_MIRROR")
    url = f"{(mirror or MAVEN_CENTRAL).rstrip('/')}/{group.replace('.', '/')}/{name}/{version}/{jar.name}"
    source = "LAKECRAWL_MAVEN_MIRROR" if mirror else "Maven Central"
    advice = (
        "Check the network, set LAKECRAWL_MAVEN_MIRROR to the URL of a Maven repository, or set LAKECRAWL_JARS to a "
        "folder that holds the jars."
    )
    with LocalStore(jar.parent).writing(jar.name) as draft, draft.open("w+b") as file:
        try:
            with urlopen(url, timeout=SILENCE_S) as reply:
                shutil.copyfileobj(reply, file)
            with urlopen(f"{url}.sha1", timeout=SILENCE_S) as reply:
                checksum = reply.read(40)
        except (OSError, ValueError, HTTPException) as error:
            raise CrawlError(
                f"{jar.name} could not be fetched from {source} ({type(error).__name__}). {advice}"
            ) from None
        file.seek(0)
        if hashlib.file_digest(file, "sha1").hexdigest().encode() != checksum.lower():
            raise CrawlError(f"{jar.name} from {source} does not match its checksum. {advice}")
