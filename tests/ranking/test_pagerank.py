import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.ranking.pagerank import pagerank

NODES = 12


@given(st.dictionaries(st.tuples(*[st.integers(0, NODES - 1)] * 2), st.integers(1, 9), max_size=40))
def test_it_agrees_with_networkx(weights):
    graph = nx.empty_graph(NODES, nx.DiGraph)
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in weights.items())
    expected = nx.pagerank(graph, tol=1e-10, max_iter=500)
    ends = np.array(list(weights), np.int64).reshape(-1, 2).T
    ranks = pagerank(NODES, *ends, np.array(list(weights.values()), float))
    assert ranks == pytest.approx([NODES * expected[node] for node in range(NODES)], rel=5e-3)
