"""Runs a score in a child process: its code is read anew, its crash is reported, and its memory goes with it."""

import fcntl
import os
import pickle
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from crawler_lib.child_process import CHILD_DIED, exchange, pipes_to_parent, start_child
from crawler_lib.corpus.scores.loading import Score, checked_scores, described, load
from crawler_lib.corpus.scores.scorers import Scorer
from crawler_lib.errors import CrawlError
from crawler_lib.memory import memory_bytes

MEMORY_SHARE_FOR_MODELS = 0.5
MOST_TURNS = 256


@contextmanager
def scoring(scorer: Scorer) -> Iterator[Callable[[list[str]], list[float]]]:
    """Yields a function that gives the scores of texts, and raises `CrawlError` with any fault of the scorer's."""
    with ExitStack() as stack:
        if scorer.model:
            stack.enter_context(_turn_to_load(scorer.model, memory_bytes()))
        child = start_child(__name__, own_group=True)
        stack.callback(_end, child)

        def score(texts: list[str]) -> list[float]:
            try:
                answer: list[float] | str = exchange(child, (scorer, texts))
            except CHILD_DIED:
                raise CrawlError(
                    f"its process died with status {child.wait()}, as when it crashes or runs out of memory"
                ) from None
            if isinstance(answer, str):
                raise CrawlError(answer)
            return answer

        yield score


def serve() -> None:
    """The main loop of the child process. It answers with scores, or with the words for a fault."""
    questions, answers = pipes_to_parent()
    score: Score | None = None
    with suppress(EOFError):
        while True:
            scorer, texts = pickle.load(questions)
            answer: list[float] | str
            try:
                score = score or load(scorer)
                answer = checked_scores(score, texts)
            except (Exception, SystemExit) as error:
                answer = described(error)
            pickle.dump(answer, answers)
            answers.flush()


def models_that_fit(model_bytes: int, machine_bytes: int) -> int:
    return min(max(int(MEMORY_SHARE_FOR_MODELS * machine_bytes) // max(model_bytes, 1), 1), MOST_TURNS)


@contextmanager
def _turn_to_load(model: str, machine_bytes: int) -> Iterator[None]:
    """Wait until this machine has room for one more copy of a model. Its workers take turns by lock files."""
    turns = models_that_fit(os.path.getsize(model), machine_bytes)
    while True:
        for turn in range(turns):
            with Path(tempfile.gettempdir(), f"lakecrawl-{os.getuid()}-model-{turn}.lock").open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(0.2)


def _end(child: subprocess.Popen[bytes]) -> None:
    """End it together with any workers that its function has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
