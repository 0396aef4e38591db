"""Each of statnet's statistics straight from its definition, on an adjacency matrix, and graphs to try them on."""

from itertools import combinations, permutations
from math import comb, exp

import networkx as nx
import numpy as np

RACES = ["Black", "Hisp", "White"]


def school(n, p, seed, weights=None):
    """Return a random graph with attributes. From 3 vertices on, it has every level of Race and Sex."""
    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(n, p, seed=seed)
    races, sexes = rng.permutation(np.resize(RACES, n)), rng.permutation(np.resize(["F", "M"], n))
    for vertex in graph:
        graph.nodes[vertex].update(Race=str(races[vertex]), Sex=str(sexes[vertex]), Age=float(rng.integers(20, 90) / 4))
    distances = rng.normal(size=(n, n))
    graph.graph["distance"] = distances + distances.T
    for edge in graph.edges if weights else ():
        graph.edges[edge]["weight"] = float(rng.choice(weights))
    return graph


def simple_statistics(graph):
    """Return, for each term as it is typed, its names and values."""
    x = nx.to_numpy_array(graph, weight=None, dtype=int)
    degrees = x.sum(axis=1).tolist()
    pairs = list(combinations(range(len(x)), 2))
    partners = x @ x
    of_pairs = [partners[pair] for pair in pairs]
    of_edges = [partners[pair] for pair in pairs if x[pair]]
    of_others = [partners[pair] for pair in pairs if not x[pair]]

    def cycles(k):
        return sum(len(cycle) == k for cycle in nx.simple_cycles(graph, length_bound=k))

    def geometric(numbers, decay):
        return sum(exp(decay) * (1 - (1 - exp(-decay)) ** number) for number in numbers)

    trails = sum(a != c and b != d for b, c in graph.edges for a in graph[b] for d in graph[c])
    cliques = sum(all(x[u, v] for u, v in combinations(three, 2)) for b in graph for three in combinations(graph[b], 3))
    return {
        "edges": {"edges": len(of_edges)},
        "kstar(c(1, 2, 3, 8))": {f"kstar{k}": sum(comb(d, k) for d in degrees) for k in (1, 2, 3, 8)},
        "triangle": {"triangle": cycles(3)},
        "cycle(3:4)": {"cycle3": cycles(3), "cycle4": cycles(4)},
        "threetrail": {"threetrail": trails},
        "twopath": {"twopath": sum(of_pairs)},
        "K4": {"K4": cliques // 4},
        "degree(c(0, 3, 1))": {f"degree{d}": degrees.count(d) for d in (0, 3, 1)},
        "isolates": {"isolates": degrees.count(0)},
        "concurrent": {"concurrent": sum(d >= 2 for d in degrees)},
        "esp(0:2)": {f"esp{s}": of_edges.count(s) for s in range(3)},
        "dsp(0:2)": {f"dsp{s}": of_pairs.count(s) for s in range(3)},
        "nsp(1)": {"nsp1": of_others.count(1)},
        "gwesp(0.25, fixed=TRUE)": {"gwesp.fixed.0.25": geometric(of_edges, 0.25)},
        "gwesp(0, fixed=TRUE)": {"gwesp.fixed.0": np.count_nonzero(of_edges)},
        "gwdsp(1.5, fixed=TRUE)": {"gwdsp.fixed.1.5": geometric(of_pairs, 1.5)},
        "gwnsp(1, fixed=TRUE)": {"gwnsp.fixed.1": geometric(of_others, 1)},
        "gwdegree(0.7, fixed=TRUE)": {"gwdeg.fixed.0.7": geometric(degrees, 0.7)},
        **_of_pairs(graph, x, ""),
    }


def weighted_statistics(graph):
    x = nx.to_numpy_array(graph)
    weights = x[np.triu_indices(len(x), 1)]

    def transitive(twopath, combine, affect):
        ordered = permutations(range(len(x)), 2)
        return sum(affect(x[i, j], combine(map(twopath, x[i], x[j]))) for i, j in ordered) / 2

    def geomean(a, b):
        return np.sqrt(a * b)

    by_presence = _of_pairs(graph, x != 0, ".nonzero")
    return {
        "sum": {"sum": weights.sum()},
        "sum(pow=2)": {"sum2": (weights**2).sum()},
        "sum(pow=0.5)": {"sum0.5": np.sqrt(weights).sum()},
        "nonzero": {"nonzero": np.count_nonzero(weights)},
        "transitiveweights": {"transitiveweights.min.max.min": transitive(min, max, min)},
        "transitiveweights('geomean', 'sum', 'geomean')": {
            "transitiveweights.geomean.sum.geomean": transitive(geomean, sum, geomean)
        },
        "transitiveweights(combine='sum')": {"transitiveweights.min.sum.min": transitive(min, sum, min)},
        **_of_pairs(graph, x, ".sum"),
        **{term[:-1] + ", form='nonzero')": values for term, values in by_presence.items()},
    }


def _of_pairs(graph, x, form):
    race, sex, age = ([graph.nodes[vertex][name] for vertex in graph] for name in ("Race", "Sex", "Age"))

    def total(amount):
        return sum(x[i, j] * amount(i, j) for i, j in combinations(range(len(x)), 2))

    def between(labels, a, b):
        return total(lambda i, j: sorted([labels[i], labels[j]]) == [a, b])

    def ends_in(chosen):
        return total(lambda i, j: int(chosen[i]) + int(chosen[j]))

    cells = [("Black", "Hisp"), ("Hisp", "Hisp"), ("Black", "White"), ("Hisp", "White"), ("White", "White")]
    return {
        "nodematch('Race')": {f"nodematch{form}.Race": total(lambda i, j: race[i] == race[j])},
        "nodematch('Sex', diff=TRUE)": {f"nodematch{form}.Sex.{s}": between(sex, s, s) for s in "FM"},
        "nodefactor('Race')": {f"nodefactor{form}.Race.{r}": ends_in(np.array(race) == r) for r in RACES[1:]},
        "nodecov('Age')": {f"nodecov{form}.Age": total(lambda i, j: age[i] + age[j])},
        "absdiff('Age')": {f"absdiff{form}.Age": total(lambda i, j: abs(age[i] - age[j]))},
        "absdiff('Age', pow=2)": {f"absdiff{form}2.Age": total(lambda i, j: (age[i] - age[j]) ** 2)},
        "nodemix('Race')": {f"mix.Race.{a}.{b}": between(race, a, b) for a, b in cells},
        "sociality(nodes=c(3, 1))": {f"sociality{form}{v}": ends_in(np.arange(len(x)) == v - 1) for v in (3, 1)},
        "edgecov('distance')": {f"edgecov{form}.distance": total(lambda i, j: graph.graph["distance"][i, j])},
    }
