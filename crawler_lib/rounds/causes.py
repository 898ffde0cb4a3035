"""The causes of an exception, also where they lie in the JVM, in a task or in `deltalake`.

Those hand over only a text, so it is read once into the classes and messages that a traceback names.
"""

import contextlib
import os
import re
import sys
from urllib.parse import unquote

MOST_CAUSES = 20
_CLASS_AND_MESSAGE = re.compile(r"\b(\w+(?:Error|Exception))\b(?:: (.+))?")
# Spark's error conditions, and `deltalake`'s words for the same.
_UNREADABLE_FILE = re.compile(
    r"(?:CANNOT_READ_FILE_FOOTER|FILE_NOT_EXIST|Failed to fetch metadata for file)\b.*?([^\s=]*/\S+\.parquet)"
)


class Causes:
    def __init__(self, error: BaseException | None) -> None:
        lines: list[str] = []
        while error is not None and len(lines) < MOST_CAUSES:
            with contextlib.suppress(Exception):  # the text of a Java exception has to be asked of the JVM
                lines.append(f"{type(error).__name__}: {error}")
            error = error.__cause__ or error.__context__
        self._text = "\n".join(lines)
        self._messages: dict[str, str | None] = {}
        for start in re.finditer(r"\b[A-Z]", self._text):
            if found := _CLASS_AND_MESSAGE.match(self._text, start.start()):
                self._messages[found[1]] = self._messages.get(found[1]) or found[2]

    def has_class(self, *names: str) -> bool:
        """Also a class whose name ends so, as SparkOutOfMemoryError does."""
        return any(found.endswith(names) for found in self._messages)

    def message_of(self, name: str) -> str | None:
        return self._messages.get(name)

    def has_errno(self, *codes: int) -> bool:
        """Java, Arrow and Rust all quote the system's own words for it."""
        return any(os.strerror(code) in self._text for code in codes)

    def unreadable_file(self) -> str | None:
        found = _UNREADABLE_FILE.search(self._text)
        return unquote(found[1]) if found else None

    def is_of_the_store(self) -> bool:
        of_s3a = "software.amazon.awssdk.core.exception." in self._text
        of_deltalake = "Generic S3 error" in self._text  # which it raises as a plain OSError
        return self.has_class("StoreError") or of_s3a or of_deltalake

    def has_spark_ended(self) -> bool:
        """Spark itself is asked, if this process has started it."""
        if "pyspark" not in sys.modules:
            return False
        from crawler_lib.tables.session import has_ended

        return has_ended()
