"""The SQL that both engines run. A view is a query in it, and can be nested in another as a subquery.

`$name` stands for a table, and `$explode` for the function that gives each element of a list its own row.
`$every_match` ends the arguments of a `regexp_replace` that replaces more than the first match, and `$element_at`
takes a list's element, from 1, or null. All else
keeps to what Spark and DataFusion, the engine of `deltalake`, have in common.
"""

from string import Template

_FOR_SPARK = {"explode": "explode", "every_match": "", "element_at": "try_element_at"}
_FOR_DELTALAKE = {"explode": "unnest", "every_match": ", 'g'", "element_at": "array_element"}


def tables_in(query: str) -> list[str]:
    return [name for name in Template(query).get_identifiers() if name not in _FOR_SPARK]


def for_spark(query: str) -> str:
    """The query for `spark.sql`, with each table as a `{name}` to be given as a DataFrame."""
    return Template(query).substitute({name: f"{{{name}}}" for name in tables_in(query)}, **_FOR_SPARK)


def for_deltalake(query: str, prefix: str = "") -> str:
    return Template(query).substitute({name: prefix + name for name in tables_in(query)}, **_FOR_DELTALAKE)


def literal(text: str) -> str:
    """A string literal, written in hex so that no character of it can be syntax."""
    return f"cast(X'{text.encode('utf-8', 'replace').hex()}' as string)"


def place(url: str) -> str:
    """A URL without its scheme, which is what its key is made of."""
    return f"regexp_replace({url}, '^https?://', '')"


def same_key(left: str, right: str) -> str:
    """The condition that joins two aliases on the URL key."""
    return f"{left}.key_hi = {right}.key_hi and {left}.key_lo = {right}.key_lo"
