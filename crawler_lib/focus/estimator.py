"""Learns from the pages that were judged, and estimates the URLs that were not. It needs no Spark."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawler_lib.focus import model
from crawler_lib.focus.clues import ALWAYS, Clues, features_of
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.curation import Estimate, Evidence
from crawler_lib.storage.store import Store

MOST_REASONS = 4
FINDS_OF_A_HUB = 4


@dataclass(slots=True)
class Candidate(Clues):
    """A URL that waits for its first request."""

    key_hi: int = 0
    key_lo: int = 0


@dataclass(slots=True)
class Example(Clues):
    """A URL that was requested."""

    is_wanted: bool = False
    finds: int = 0  # the wanted pages that were first found on it


class Estimator(NamedTuple):
    """The weights of two models: of a page being wanted, and of its being a hub that leads to new wanted pages."""

    wanted: model.Weights
    hub: model.Weights

    @staticmethod
    def learn(examples: Sequence[Example]) -> "Estimator":
        matrix = model.matrix_of([features_of(one) for one in examples])
        is_wanted = np.array([one.is_wanted for one in examples], np.float64)
        is_hub = np.minimum(np.array([one.finds for one in examples]) / FINDS_OF_A_HUB, 1)
        return Estimator(model.fit(matrix, is_wanted, model.BY_THE_PARENTS), model.fit(matrix, is_hub, model.RARELY))

    @staticmethod
    def load(store: Store, key: str) -> "Estimator":
        with np.load(io.BytesIO(store.read(key) or b"")) as arrays:
            return Estimator(arrays["wanted"], arrays["hub"])

    def save(self, store: Store, key: str) -> None:
        with store.writing(key) as draft, draft.open("wb") as file:
            np.savez_compressed(file, wanted=self.wanted, hub=self.hub)

    def estimate(self, urls: Sequence[Candidate]) -> Iterator[Estimate]:
        features = [features_of(one) for one in urls]
        matrix = model.matrix_of(features)
        chances = zip(
            model.predict(matrix, self.wanted).tolist(), model.predict(matrix, self.hub).tolist(), strict=True
        )
        effects = iter(model.effects(matrix, self.wanted).tolist())
        for one, names, (wanted, hub) in zip(urls, features, chances, strict=True):
            own = dict(zip(names, effects, strict=False))
            del own[ALWAYS]
            strongest = sorted(own.items(), key=lambda reason: -abs(reason[1]))[:MOST_REASONS]
            reasons = [Evidence(name, round(effect, 2)) for name, effect in strongest if round(effect, 2)]
            yield Estimate(one.key_hi, one.key_lo, one.url, one.host, one.domain, wanted, hub, reasons)


def estimate_batches(store: Store, key: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow`, from rows of `Candidate`."""
    estimator = Estimator.load(store, key)
    for batch in batches:
        estimates = estimator.estimate(list(from_table(Candidate, batch)))
        yield from to_table(Estimate, list(estimates)).to_batches()
