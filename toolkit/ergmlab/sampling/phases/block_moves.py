"""Metropolis moves for simple graphs that are frozen into blocks, which no update of one pair can thaw.

One move carries a vertex across. It finds the blocks of the graph without that vertex, and draws all the vertex's edges
anew, as for a member of a random block. The other move is a jump to a whole new graph from a `PlantedMixture`, which
changes the sizes of the blocks, their places, or the phase.

Both read the blocks off the graph, by k-means on the rows of its matrix. That is a fixed function of what the move
leaves unchanged, or of the graph whose chance is wanted. So the moves are reversible even where it finds the wrong
blocks, and are then merely rejected more often.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample
from ergmlab.sampling.batches import BitBatch
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.phases.planted import PlantedMixture, adjacency, cell_edges, cell_pairs, log_weights, memberships
from ergmlab.sampling.sampler import Target
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.term import Drawn, StructuralTerm
from ergmlab.terms.vertices import Vertices

_JUMP_SHARE = 0.3
_ROUNDS = 3
"""Of k-means. Blocks that are sharp enough to freeze are found in the first."""
_PRIOR_EDGES = 0.1
"""Added to a cell's edges and to its missing edges, so that any row can be proposed."""


@dataclass(frozen=True)
class BlockMoves:
    """Steps that carry one vertex to another block, or propose a whole graph with planted blocks."""

    target: Target
    mixture: PlantedMixture

    @property
    def seconds(self) -> float:
        """A rough time for one step of one chain."""
        return 1e-4 + 1e-8 * self.target.n**2 + self.target.dynamics.sweep_seconds

    def take(self, states: States, job: Job) -> None:
        """Take one step in each chain, in place."""
        propose = self._whole_graphs if job.rng.random() < _JUMP_SHARE else self._new_rows
        old = adjacency(states)
        new, log_reverse_ratios = propose(old, job.rng)
        proposals = self.target.dynamics.states(new)
        gains = self._log_weights(proposals, new) - self._log_weights(states, old) + log_reverse_ratios
        accepted = job.rng.standard_exponential(len(states)) > -gains
        states[accepted] = proposals[accepted]

    def _log_weights(self, states: States, matrices: NDArray[np.float32]) -> Floats:
        return log_weights(self.target, BitBatch(states, self.target.vertices), matrices)

    def _new_rows(self, old: NDArray[np.float32], rng: np.random.Generator) -> tuple[NDArray[np.float32], Floats]:
        """Return graphs in which one vertex has new edges, and the log of the chance back over the chance forth."""
        chains, n = np.arange(len(old)), self.target.n
        log_choices = _log_choices(old)
        vertices = (log_choices + rng.gumbel(size=log_choices.shape)).argmax(axis=1)
        others = np.arange(n - 1) + (np.arange(n - 1) >= vertices[:, None])
        row = chains[:, None], vertices[:, None], others
        column = chains[:, None], others, vertices[:, None]
        n_blocks = int(rng.choice([count for count in self.mixture.block_counts if count > 1] or [2]))
        rest = np.array([np.delete(np.delete(own, v, axis=0), v, axis=1) for own, v in zip(old, vertices, strict=True)])
        members = memberships(find_blocks(rest, n_blocks), n_blocks)
        edges = cell_edges(members, rest @ members)
        pairs = cell_pairs(members.sum(axis=1).astype(np.int64))
        upper = (edges + _PRIOR_EDGES) / (pairs + 2 * _PRIOR_EDGES)
        by_block = (np.triu(upper) + np.triu(upper, 1).swapaxes(1, 2)) @ members.swapaxes(1, 2)

        def log_chances(rows: NDArray[np.float32]) -> Floats:
            by_pair = np.where(rows[:, None] > 0, by_block, 1 - by_block)
            return np.logaddexp.reduce(np.log(by_pair).sum(axis=2), axis=1)

        chosen = by_block[chains, rng.integers(n_blocks, size=len(old))]
        new = old.copy()
        new[row] = new[column] = rng.random(chosen.shape) < chosen
        choice_ratios = (_log_choices(new) - log_choices)[chains, vertices]
        return new, choice_ratios + log_chances(old[row]) - log_chances(new[row])

    def _whole_graphs(self, old: NDArray[np.float32], rng: np.random.Generator) -> tuple[NDArray[np.float32], Floats]:
        """Return graphs from the mixture, and the ratios as above.

        A graph in which the planted blocks are not the ones found is rejected. So each graph can be reached through
        one division into k blocks alone, and its chance needs no sum over all the others.
        """
        new = np.empty_like(old)
        is_recognised = np.empty(len(old), bool)
        chosen = rng.choice(len(self.mixture.laws), len(old), p=np.exp(self.mixture.log_shares))
        for chain, position in enumerate(chosen):
            law = self.mixture.laws[position]
            planted = rng.permutation(law.labels)
            new[chain] = law.draw(planted[None], rng)[0]
            found = find_blocks(new[chain, None], len(law.sizes))[0]
            is_recognised[chain] = np.array_equal(planted[:, None] == planted, found[:, None] == found)
        ratios = np.full(len(old), -np.inf)
        if is_recognised.any():
            ratios[is_recognised] = self._log_chances(old[is_recognised]) - self._log_chances(new[is_recognised])
        return new, ratios

    def _log_chances(self, matrices: NDArray[np.float32]) -> Floats:
        """Return the log chance that a jump proposes each graph, and recognises it."""
        by_count = []
        for n_blocks in self.mixture.block_counts:
            members = memberships(find_blocks(matrices, n_blocks), n_blocks)
            sizes = members.sum(axis=1).astype(np.int64)
            by_count.append(self.mixture.log_chances(sizes, cell_edges(members, matrices @ members)))
        return np.logaddexp.reduce(by_count, axis=0)


@dataclass(frozen=True)
class BlockBalance(StructuralTerm):
    """The sum of the squared sizes of the blocks, on which chains must agree too.

    Sides of 99 and 101 vertices have one pair less between them than equal sides, which no count of motifs would show.
    """

    n_blocks: int
    names = ("balance of the blocks",)

    def values(self, graphs: GraphSample) -> ExactValues:
        return self._of(graphs.to_numpy().astype(np.float32))

    def drawn_values(self, drawn: Drawn) -> Floats:
        assert isinstance(drawn, BitBatch)
        return np.concatenate([self._of(adjacency(part)) for part in np.array_split(drawn.stack, 8) if len(part)])

    def change(self, vertices: Vertices) -> ChangeTables:
        raise InputError("the balance of the blocks is watched, and cannot be a term of a model")

    def _of(self, matrices: NDArray[np.float32]) -> Floats:
        sizes = memberships(find_blocks(matrices, self.n_blocks), self.n_blocks).sum(axis=1, dtype=float)
        return (sizes**2).sum(axis=1, keepdims=True)


def _log_choices(matrices: NDArray[np.float32]) -> Floats:
    """Return the log chance of moving each vertex. Unusual degrees are favoured, or a hub's turn would seldom come."""
    degrees = matrices.sum(axis=2).astype(float)
    deviations = (degrees - degrees.mean(axis=1, keepdims=True)) ** 2
    weights = deviations + deviations.mean(axis=1, keepdims=True) + 1
    return np.log(weights / weights.sum(axis=1, keepdims=True))


def find_blocks(matrices: NDArray[np.float32], n_blocks: int) -> Integers:
    """Return a block for each vertex of each graph, by k-means on the rows, from rows that are far apart."""
    if n_blocks == 1:
        return np.zeros(matrices.shape[:2], np.int64)
    graphs = np.arange(len(matrices))
    degrees = matrices.sum(axis=2)
    distances = []
    seeds = degrees.argmax(axis=1)
    for _ in range(n_blocks):
        shared = (matrices @ matrices[graphs, seeds, :, None])[:, :, 0]
        distances.append(degrees + degrees[graphs, seeds, None] - 2 * shared)
        seeds = np.min(distances, axis=0).argmax(axis=1)
    labels = np.argmin(distances, axis=0)
    for _ in range(_ROUNDS):
        members = memberships(labels, n_blocks)
        totals = (matrices @ members).astype(float)
        sizes = np.maximum(members.sum(axis=1, keepdims=True, dtype=float), 1)
        overlaps = matrices @ totals.astype(np.float32)
        nearest = ((totals**2).sum(axis=1, keepdims=True) / sizes**2 - 2 * overlaps / sizes).argmin(axis=2)
        if np.array_equal(nearest, labels):
            break
        labels = nearest
    return labels
