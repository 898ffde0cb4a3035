"""Finds Java, and fetches the jars of Delta and S3A from Maven once."""

import os
import re
import shutil
import subprocess
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from xml.sax.saxutils import quoteattr

from crawler_lib.errors import CrawlError

JAVA_VERSIONS = (17, 21)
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
FETCH_TIMEOUT_S = 1800
_GET_JAVA = "Install Java 17 (apt install openjdk-17-jre-headless, or brew install openjdk@17) and set JAVA_HOME to it."


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lakecrawl"


def find_java() -> str:
    """The Java that Spark will start."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if java is None:
        missing = f"JAVA_HOME is {home}, which has no bin/java" if home else "There is no java on the PATH"
        raise CrawlError(f"{missing}, and Spark needs it. {_GET_JAVA}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) not in JAVA_VERSIONS:
        found = f"is Java {version[1]}" if version else "does not run"
        raise CrawlError(f"{java} {found}, and Spark 4.1 needs Java 17 or 21. {_GET_JAVA}")
    return java


def delta_artifacts(delta_version: str) -> list[tuple[str, str, str]]:
    """The Maven coordinates of the jars that go with a version of the package delta-spark."""
    if (minor := delta_version.rpartition(".")[0]) not in _UNITY_CATALOG:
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
    if len(deltas := sorted(jar.name for jar in folder.glob("delta-spark_*.jar"))) > 1:
        raise CrawlError(f"{folder} has {' and '.join(deltas)}. Keep only the jars of Delta {delta_version} there.")
    wanted = [*delta_artifacts(delta_version), *(S3A if s3 else ())]
    jars = {folder / f"{artifact[1]}-{artifact[2]}.jar": artifact for artifact in wanted}
    if missing := {jar: artifact for jar, artifact in jars.items() if not jar.exists()}:
        if own:
            raise CrawlError(
                f"LAKECRAWL_JARS is {own}, which lacks {', '.join(jar.name for jar in missing)}. "
                f"Run `lakecrawl jars{' --s3' if s3 else ''}` on a machine that reaches Maven, and copy what it lists."
            )
        _fetch(folder, missing)
    return list(jars)


def _fetch(folder: Path, jars: dict[Path, tuple[str, str, str]]) -> None:
    """Download jars with the Ivy that Spark ships, from one repository. Spark's own resolver would ask a second."""
    mirror = os.environ.get("LAKECRAWL_MAVEN_MIRROR")
    folder.mkdir(parents=True, exist_ok=True)
    spark = find_spec("pyspark")
    assert spark and spark.origin
    ivy = next(Path(spark.origin).with_name("jars").glob("ivy-*.jar"))
    root = f" root={quoteattr(mirror)}" if mirror else ""
    wanted = "".join(f'<dependency org="{g}" name="{a}" rev="{v}" transitive="false"/>' for g, a, v in jars.values())
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, "settings.xml").write_text(
            '<ivysettings><settings defaultResolver="maven"/><resolvers>'
            f'<ibiblio name="maven" m2compatible="true" usepoms="false"{root}/></resolvers></ivysettings>'
        )
        Path(scratch, "ivy.xml").write_text(
            f'<ivy-module version="2.0"><info organisation="lakecrawl" module="jars"/>'
            f"<dependencies>{wanted}</dependencies></ivy-module>"
        )
        options = [
            "-settings",
            "settings.xml",
            "-ivy",
            "ivy.xml",
            "-cache",
            "cache",
            "-retrieve",
            "[artifact]-[revision].[ext]",
        ]
        try:
            subprocess.run(
                [find_java(), "-jar", ivy, *options],
                cwd=scratch,
                capture_output=True,
                timeout=FETCH_TIMEOUT_S,
                check=True,
            )
        except subprocess.SubprocessError:
            source = "LAKECRAWL_MAVEN_MIRROR" if mirror else "Maven Central"
            raise CrawlError(
                f"Spark's jars could not be fetched from {source}. Check the network, set LAKECRAWL_MAVEN_MIRROR "
                "to the URL of a Maven repository, or set LAKECRAWL_JARS to a folder that holds them."
            ) from None
        for jar in jars:
            Path(scratch, jar.name).replace(jar)
