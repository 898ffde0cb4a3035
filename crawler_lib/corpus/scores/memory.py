"""The scores that a crawl remembers, so that every later curation gives them. It needs no Spark."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from crawler_lib.corpus.scores.process import scoring
from crawler_lib.corpus.scores.scorers import FORGET, Choice, Scorer, find_scorer, read_choices
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.logs import log
from crawler_lib.storage.store import Store

_REMEMBERED = "_control/scorers.json"
_TRIAL_TEXT = "A short text, to see that the score loads."


def remembered(store: Store) -> dict[str, Choice]:
    return {name: Choice(*choice) for name, choice in (store.get(_REMEMBERED) or {}).items()}


def remember(store: Store, choices: Mapping[str, Choice]) -> None:
    store.put(_REMEMBERED, remembered(store) | dict(choices))


def forget_score(store: Store, name: str) -> None:
    store.put(_REMEMBERED, {other: choice for other, choice in remembered(store).items() if other != name})


@contextmanager
def choosing_scores(store: Store, given: str | Iterable[str] | Mapping[str, object]) -> Iterator[None]:
    """Try the scores before the block, which creates the crawl, and remember them after it."""
    choices = read_choices(given)
    scorers = [one for one in find_scorers(store, choices) if one.name in choices] if choices else []
    for scorer in scorers:
        try:
            with scoring(scorer) as score:
                score([_TRIAL_TEXT])
        except CrawlError as error:
            raise InputError(f"The score {scorer.name} ({scorer.choice.source}) failed: {error}.") from None
    yield
    if choices:
        remember(store, choices | {scorer.name: scorer.choice for scorer in scorers})


def find_scorers(store: Store, given: Mapping[str, Choice]) -> list[Scorer]:
    """Those given, which have to be there, and those remembered that still are."""
    earlier = {name: one for name, one in remembered(store).items() if name not in given and one.source != FORGET}
    if len({name.lower() for name in (*earlier, *given)}) < len(earlier) + len(given):
        raise InputError("Two scores have names that differ only in case, which --where cannot tell apart.")
    revisions = {name: choice.revision for name, choice in remembered(store).items()}
    scorers = [
        find_scorer(name, choice._replace(revision=revisions.get(name, 0)))
        for name, choice in given.items()
        if choice.source != FORGET
    ]
    for name, choice in earlier.items():
        try:
            scorers.append(find_scorer(name, choice))
        except CrawlError as error:
            log.warning("New texts get no score %s. %s To drop that score: --score %s=none.", name, error, name)
    return scorers
