"""A graph whose law is the user's own function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ergmlab.errors import InputError
from ergmlab.graphs.building.vertex_data import VertexData
from ergmlab.graphs.sample import GraphSample, GraphsLike
from ergmlab.inference.testing.conditional.graph_law import GraphLaw, Stream
from ergmlab.sampling.jobs import Job

Generate: TypeAlias = Callable[[GraphSample, np.random.Generator], GraphsLike]


class GeneratedLaw(GraphLaw):
    calls_user = True
    basis = "independent draws from your function; the level is exact if the null makes each graph such a draw"

    def __init__(self, graph: GraphSample, generate: Generate) -> None:
        super().__init__(graph)
        self._generate = generate

    @property
    def seconds(self) -> float:
        return 2e-4 + 2e-6 * self.n_edges  # what networkx takes to build a graph

    def stream(self) -> Stream:
        return self._draw

    def _draw(self, size: int, job: Job) -> GraphSample:
        return self._with_attributes(GraphSample([self._one_graph(job.rng) for _ in range(size)]))

    def _with_attributes(self, drawn: GraphSample) -> GraphSample:
        if not self.vertices.has_attributes:
            return drawn
        data = [{**self._inherited(labels), **own} for labels, own in zip(drawn.labels, drawn.vertex_data, strict=True)]
        return GraphSample.from_edges(drawn.edges, vertex_data=data, graph_data=self.graph.graph_data * len(drawn))

    def _one_graph(self, rng: np.random.Generator) -> GraphSample:
        """Convert each draw at once, as the function may go on to change the object that it returned."""
        returned = self._generate(self.graph, rng)
        try:
            graph = GraphSample(returned)
        except InputError as error:
            raise InputError(f"the function in Simulated must return a graph, but {error}") from error
        if len(graph) != 1:
            raise InputError(f"the function in Simulated must return one graph, but it returned {len(graph)}")
        return graph

    def _inherited(self, labels: list[Any]) -> VertexData:
        """Return the data's attributes for a draw whose vertices have the data's labels, or else their positions."""
        positions = {label: position for position, label in enumerate(self.graph.labels[0])}
        if set(labels) == set(positions):
            order = [positions[label] for label in labels]
        elif set(labels) == set(range(self.n)):
            order = labels
        else:
            return {}
        return {name: values[order] for name, values in self.vertices.data.items()}


class GeneratedChainLaw(GeneratedLaw):
    """The function takes some steps of a reversible chain.

    A test takes those steps once from the data, to a hub, and makes every replicate from the hub. The data are then one
    more such replicate (Besag and Clifford's parallel test).
    """

    basis = "your Markov chain, run out from each graph; if it is reversible, the level is exact however well it mixes"

    def for_one_test(self, rng: np.random.Generator) -> GraphLaw:
        return GeneratedChainLaw(self._with_attributes(self._one_graph(rng)), self._generate)
