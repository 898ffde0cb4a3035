"""The record of what a focused crawl has last learned, and when it has to learn again."""

from dataclasses import asdict, dataclass

from crawler_lib.corpus.scores.memory import remembered
from crawler_lib.records.rounds import Round
from crawler_lib.storage.control import FOCUS
from crawler_lib.storage.store import Store

MODEL = f"{FOCUS}/model.npz"
EACH_ROUND_UP_TO = 20_000  # requests
GROWTH = 1.25
_LESSON = f"{FOCUS}/lesson.json"


@dataclass(frozen=True)
class Lesson:
    condition: str
    scores: list[str]  # their names and sources
    round: int
    requests: int  # that the crawl had made by then
    by_round: list[dict[str, int]]  # each with `round`, `pages` and `wanted`


def stored_lesson(store: Store) -> Lesson | None:
    stored = store.get(_LESSON)
    return Lesson(**stored) if stored else None


def save_lesson(store: Store, lesson: Lesson) -> None:
    store.put(_LESSON, asdict(lesson))


def forget_lesson(store: Store) -> None:
    store.delete(_LESSON)


def chosen_scores(store: Store) -> list[str]:
    return sorted(f"{name}={choice.source}" for name, choice in remembered(store).items())


def is_due(store: Store, condition: str, last: Round, is_at_end: bool) -> bool:
    """A lesson reads all the stored links. So a large crawl learns only when it has grown by a share of its size."""
    lesson = stored_lesson(store)
    if lesson is None or (lesson.condition, lesson.scores) != (condition, chosen_scores(store)):
        return True
    if lesson.round == last.round:
        return False
    requests = last.totals.get("requests", 0)
    if last.kind in ("import", "reparse") or requests >= GROWTH * lesson.requests:
        return True
    return is_at_end or requests <= EACH_ROUND_UP_TO


def wanted_by_round(store: Store, condition: str | None) -> list[dict[str, int]]:
    lesson = stored_lesson(store) if condition else None
    return lesson.by_round if lesson and lesson.condition == condition else []
