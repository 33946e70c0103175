"""The simulated engine: MST and AIM in NumPy, with faults that can be planted on a fixed graph for teaching."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from audit_core.arrays import Floats
from audit_core.errors import InputError, check_choice, check_count, check_flag
from audit_core.subjects.base import Player, Reuse, Scope, Subject
from audit_core.subjects.marginals.adaptive import Adaptive, complete_graph, gaussian_noise, is_wide
from audit_core.subjects.marginals.graphs import Graph, fixed_graph
from audit_core.subjects.marginals.sampler import seconds_to_synthesise, synthesise
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.subjects.releases import Batch
from audit_core.tables.pair import Pair

FAULTS = {
    "none": "No fault",
    "little-noise": "Too little noise",
    "unsplit-budget": "Budget not split",
    "fixed-seed": "Fixed seed",
    "true-row-count": "True row count",
    "domain-from-data": "Domain read from the data",
    "float-addition": "Unrounded float addition",
}
_NOISE_ONLY = ("none", "little-noise", "unsplit-budget")
_MOST_ROUNDS = 1000
_ADAPTIVE_OPTIONS = {"mst": ["compress"], "aim": ["compress", "rounds"]}
_SCRIPT = '''def play(table, schema, folder):
    """A stand-in for the simulated engine, with one-way marginals."""
    rng = np.random.default_rng({seed})
    rows, numbers = {{}}, {{}}
    for name in table:
        size = {size}
        noise = rng.normal(0, {sigma!r}, size)
        counts = np.bincount(table[name].fillna(0).clip(upper=size - 1).astype(int), minlength=size)
        noisy = numbers[label(name)] = counts + {noise}
        weights = noisy.clip(0) + 1e-9
        rows[name] = rng.choice(size, {rows}, p=weights / weights.sum())
    return pd.DataFrame(rows), numbers
'''


@dataclass(frozen=True, kw_only=True)
class Simulated(MarginalSubject):
    """Our own model of MST or AIM. It is evidence about the mathematics, and about no library."""

    def __post_init__(self) -> None:
        super().__post_init__()
        options = {
            key: value for key, value in self.options if (key, value) not in (("fault", None), ("fault", "none"))
        }
        object.__setattr__(self, "options", tuple(options.items()))
        if self.generator == "privbayes":
            raise InputError("PrivBayes needs dpmm with an adaptive graph.")
        allowed = ["fault"] if self.graph == "fixed" else _ADAPTIVE_OPTIONS[self.generator]
        if unknown := [key for key in options if key not in allowed]:
            raise InputError(
                f"Simulated {self.generator} with a {self.graph} graph has no option {unknown[0]!r}; "
                f"it takes {', '.join(allowed)}."
            )
        check_choice("fault", self.fault, FAULTS)
        check_flag("compress", options.get("compress", False))
        check_count("rounds", options.get("rounds", 1), 1, _MOST_ROUNDS)

    @property
    def engine(self) -> str:
        return "simulated"

    @property
    def reuse(self) -> Reuse:
        return Reuse(follows_seed=True)

    @property
    def fault(self) -> str:
        """The planted one, as a key of FAULTS."""
        return str(dict(self.options).get("fault", "none"))

    def scope(self, relation: str) -> Scope:
        scope = self._algorithms_scope(relation)
        scope.evidence_about = "the mathematics only; no line of dpmm ran"
        scope.not_tested.insert(0, "Any real implementation: the simulated engine is our own model of one.")
        return scope

    def player(self, pair: Pair) -> Player:
        return _FixedPlayer(self, pair) if self.graph == "fixed" else _AdaptivePlayer(self, pair)

    def known_graph(self, pair: Pair) -> Graph | None:
        return super().known_graph(pair) if self.fault in _NOISE_ONLY else None

    def twin(self, pair: Pair) -> Subject | None:
        return twin_of(self, pair) if self.fault in _NOISE_ONLY else None

    def sigma(self, graph: Graph) -> float:
        """The noise that it really adds to each count, which a planted fault may make too small."""
        shortfalls = {"little-noise": 2 / 3, "unsplit-budget": len(graph.cliques) ** -0.5}
        return self.due_sigma(graph) * shortfalls.get(self.fault, 1)

    def script(self, pair: Pair) -> str:
        return _SCRIPT.format(
            seed=0 if self.fault == "fixed-seed" else "",
            size="int(table[name].max()) + 1" if self.fault == "domain-from-data" else 'len(schema[name]["labels"])',
            sigma=self.sigma(fixed_graph(pair.schema, self.generator, 1)),
            noise="noise" if self.fault == "float-addition" else "np.round(noise * 2**30) / 2**30",
            rows="len(table)" if self.fault == "true-row-count" else self.synthetic_rows,
        )


def twin_of(subject: MarginalSubject, pair: Pair) -> Simulated | None:
    """The faultless simulation with the same settings, if there is one that is fast enough to train an attack on."""
    shared = {
        name: getattr(subject, name) for name in ("epsilon", "delta", "synthetic_rows", "generator", "graph", "order")
    }
    with suppress(InputError):
        twin = Simulated(
            **shared, options=tuple(each for each in subject.options if each[0] not in ("fault", "n_iters"))
        )
        twin.player(pair)
        if twin.graph == "fixed" or not is_wide(complete_graph(pair.schema)):
            return twin
    return None


class _FixedPlayer(Player):
    batched = True
    starts_at_once = True

    def __init__(self, subject: Simulated, pair: Pair) -> None:
        self._subject, self._pair = subject, pair
        self._graph = fixed_graph(pair.schema, subject.generator, subject.order)
        rows = len(pair.values) - 1 if subject.fault == "true-row-count" else subject.synthetic_rows
        self.seconds_per_run = seconds_to_synthesise(self._graph, rows)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        if self._subject.fault != "fixed-seed":
            return self._release(member, count, rng)
        return self._release(member, 1, np.random.default_rng(0)).take(np.zeros(count, dtype=int))

    def _release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        graph, table, fault = self._graph, self._pair.codes(member), self._subject.fault
        if fault == "domain-from-data":
            graph = replace(graph, sizes=tuple(int(top) + 1 for top in table.max(axis=0)))
        table = np.minimum(table, np.array(graph.sizes) - 1)
        measured = [graph.count(table, c) + self._noise((count, graph.cells(c)), rng) for c in graph.cliques]
        if fault == "true-row-count":
            return synthesise(graph, measured, len(table), rng)
        return synthesise(graph, measured, self._subject.synthetic_rows, rng)

    def _noise(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        sigma = self._subject.sigma(self._graph)
        return (
            rng.normal(0, sigma, shape)
            if self._subject.fault == "float-addition"
            else gaussian_noise(sigma, shape, rng)
        )


class _AdaptivePlayer(Player):
    batched = True
    starts_at_once = True

    def __init__(self, subject: Simulated, pair: Pair) -> None:
        graph = complete_graph(pair.schema)
        outs, ins = (np.minimum(pair.codes(member), np.array(graph.sizes) - 1).astype(np.int32) for member in (0, 1))
        self._algorithm = Adaptive(
            generator=subject.generator,
            graph=graph,
            tables=(outs, ins),
            rho=subject.rho,
            rounds=int(dict(subject.options).get("rounds") or 16 * len(graph.sizes)),
            compress=subject.compresses,
            rows=subject.synthetic_rows,
        )
        self.seconds_per_run = self._algorithm.seconds_per_run

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        return self._algorithm.release(member, count, rng)
