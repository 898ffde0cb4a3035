"""Finds Java, and fetches Delta's jars from Maven once."""

import os
import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from xml.sax.saxutils import quoteattr

from crawler_lib.errors import CrawlError

JAVA_VERSIONS = (17, 21)
# Delta's other dependencies are in Spark already, or serve features that we do not use.
ARTIFACTS = (
    ("io.delta", "delta-spark_4.1_2.13", "4.4.1"),
    ("io.delta", "delta-storage", "4.4.1"),
    ("io.delta", "delta-kernel-api", "4.4.1"),
    ("io.delta", "delta-kernel-defaults", "4.4.1"),
    ("io.delta", "delta-kernel-unitycatalog", "4.4.1"),
    ("io.unitycatalog", "unitycatalog-client", "0.6.0"),
    ("io.unitycatalog", "unitycatalog-hadoop", "0.6.0"),
)
FETCH_TIMEOUT_S = 600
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


def delta_jars() -> list[Path]:
    own = os.environ.get("LAKECRAWL_JARS")
    folder = Path(own).absolute() if own else cache_folder() / "jars"
    jars = [folder / f"{name}-{version}.jar" for _, name, version in ARTIFACTS]
    if missing := [jar for jar in jars if not jar.exists()]:
        if own:
            raise CrawlError(
                f"LAKECRAWL_JARS is {own}, which lacks {', '.join(jar.name for jar in missing)}. "
                "Run `lakecrawl jars` on a machine that reaches Maven, and copy the files that it lists."
            )
        _fetch(missing)
    return jars


def _fetch(jars: list[Path]) -> None:
    """With the Ivy that Spark ships, and one repository: Spark's own resolver would also ask a second."""
    folder, mirror = jars[0].parent, os.environ.get("LAKECRAWL_MAVEN_MIRROR")
    folder.mkdir(parents=True, exist_ok=True)
    spark = find_spec("pyspark")
    assert spark and spark.origin
    ivy = next(Path(spark.origin).with_name("jars").glob("ivy-*.jar"))
    root = f" root={quoteattr(mirror)}" if mirror else ""
    wanted = "".join(f'<dependency org="{g}" name="{a}" rev="{v}" transitive="false"/>' for g, a, v in ARTIFACTS)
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
                f"Delta's jars could not be fetched from {source}. Check the network, set LAKECRAWL_MAVEN_MIRROR "
                "to the URL of a Maven repository, or set LAKECRAWL_JARS to a folder that holds them."
            ) from None
        for jar in jars:
            Path(scratch, jar.name).replace(jar)
