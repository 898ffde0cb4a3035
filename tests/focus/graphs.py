"""Generated webs, and a crawl of them that has the estimator and no Spark."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from crawler_lib.focus.clues import Parent
from crawler_lib.focus.estimator import Candidate, Estimator, Example
from crawler_lib.frontier.plan.focus import EXPLORED_SHARE, HUB_WORTH, most_new_urls
from crawler_lib.web.urls import host_of


@dataclass
class Node:
    is_wanted: bool
    links: dict[str, str] = field(default_factory=dict)  # each target's anchor


def _word(dice):
    return "".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=7))


def topical(seed, pages=4_000):
    """A tenth of the pages is wanted. Half of a page's links stay in its topic, and names tell nothing."""
    dice = random.Random(seed)
    topics = [[f"http://h{dice.randrange(50)}.test/{_word(dice)}" for _ in range(pages // 10)] for _ in range(10)]
    every = [url for topic in topics for url in topic]
    return {
        url: Node(topic is topics[0], {to: _word(dice) for to in dice.sample(topic, 8) + dice.sample(every, 8)})
        for topic in topics
        for url in topic
    }


def with_hubs(seed, pages=4_000):
    """Only unwanted lists link to the wanted pages, and those link only to unwanted ones."""
    dice = random.Random(seed)

    def urls(count, prefix=""):
        return [f"http://h{dice.randrange(50)}.test/{prefix}{_word(dice)}" for _ in range(count)]

    wanted, hubs, others = urls(pages // 10), urls(pages // 100, "list-of-"), urls(pages - pages // 9)
    graph = {url: Node(True, dict.fromkeys(dice.sample(others, 10), "more")) for url in wanted}
    graph |= {url: Node(False, dict.fromkeys(wanted[at :: len(hubs)], "more")) for at, url in enumerate(hubs)}
    return graph | {url: Node(False, dict.fromkeys(dice.sample(others + hubs * 3, 10), "more")) for url in others}


def wanted_share(graph, seeds, budget, is_focused, seed=0):
    dice = random.Random(seed)
    parents, found_on, fetched, queue = defaultdict(list), {}, {}, dict.fromkeys(seeds)

    def clues(record, url, **more):
        return record(url, host_of(url), host_of(url), "link", parents[url][:32], **more)

    while queue and len(fetched) < budget:
        size = min(most_new_urls(len(fetched), budget, len(queue)), budget - len(fetched))
        order = list(queue)
        if is_focused and fetched:
            finds = Counter(found_on.get(url) for url in fetched if graph[url].is_wanted)
            examples = [clues(Example, url, is_wanted=graph[url].is_wanted, finds=finds[url]) for url in fetched]
            worth = {
                one.url: one.wanted
                + HUB_WORTH * one.hub * (1 - one.wanted)
                + (dice.random() < EXPLORED_SHARE * size / len(queue))
                for one in Estimator.learn(examples).estimate([clues(Candidate, url) for url in queue])
            }
            order.sort(key=lambda url: -worth[url])
        for url in order[:size]:
            fetched[url] = queue.pop(url)
        for url in order[:size]:
            for target, anchor in dice.sample(list(graph[url].links.items()), len(graph[url].links)):
                if target not in fetched:
                    queue[target] = None
                    found_on.setdefault(target, url)
                    parents[target].append(Parent(url, anchor, graph[url].is_wanted))
    return sum(graph[url].is_wanted for url in fetched) / len(fetched)
