"""The results of a benchmark, and the JSON file that stores them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from bench import UsageError, engines, hostile
from bench.answers import Answer
from bench.dataset import Dataset

VERSION = 1

# Spark's plan nodes that do not count as fallbacks: wrappers that do no work on rows, the
# conversion of batches to rows, and the noop sink (OverwriteByExpression).
_WRAPPERS = (
    "AdaptiveSparkPlan",
    "AQEShuffleRead",
    "ColumnarToRow",
    "OverwriteByExpression",
    "ReusedExchange",
    "ReusedSubquery",
    "Subquery",
    "WholeStageCodegen",
)


@dataclass
class Outcome:
    """The result of one query on one engine. Either `seconds` or `error` is set."""

    seconds: float | None = None
    error: str | None = None
    # The rows. To keep the results file small, they are dropped once they agree with Spark's.
    answer: Answer | None = None
    # Whether the answer was compared with Spark's, and how it differed.
    checked: bool = False
    difference: str | None = None
    # Spark's error from a forced hash join. If set, `seconds` is for a retry by sort-merge join.
    first_error: str | None = None
    # The names of the final plan's nodes.
    nodes: list[str] = field(default_factory=list)
    shuffle_bytes: int | None = None
    sidecar_peak_bytes: int | None = None

    @property
    def valid_seconds(self) -> float | None:
        """The time, or None if the query failed or gave a wrong answer."""
        return None if self.difference else self.seconds

    def ran_on(self, prefix: str) -> bool:
        """Reports whether the plan has any node of the accelerator with this prefix."""
        return any(node.startswith(prefix) for node in self.nodes)

    def left_to_spark(self, prefix: str) -> list[str]:
        """Returns the operators of the plan that are not the accelerator's."""
        return sorted({node for node in self.nodes if not node.startswith((prefix, *_WRAPPERS))})


@dataclass
class Run:
    """One engine's outcomes, by query."""

    settings: dict[str, str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    reused: bool = False


@dataclass
class Results:
    """The outcomes of every engine for one suite on one data set."""

    suite: str
    dataset: Dataset
    # The digest of each query's text, by name, in the order of running.
    queries: dict[str, str]
    runs: dict[str, Run] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        """The engine that others are compared with: "spark", or "spark-tuned" if only that ran."""
        plain, tuned = engines.REFERENCE, engines.TUNED_REFERENCE
        return tuned if tuned in self.runs and plain not in self.runs else plain

    def outcome(self, engine: str, query: str) -> Outcome | None:
        """Returns an engine's outcome for a query, or None if the engine did not run it."""
        return self.runs[engine].outcomes.get(query) if engine in self.runs else None

    def reuse(self, earlier: Self, rerun: list[str]) -> None:
        """Copies the outcomes of our queries from `earlier`, for every engine not in `rerun`."""
        if (earlier.suite, earlier.dataset) != (self.suite, self.dataset):
            raise UsageError(
                f"cannot reuse {earlier.suite} on {earlier.dataset} "
                f"for {self.suite} on {self.dataset}"
            )
        for name, digest in self.queries.items():
            if earlier.queries.get(name) != digest:
                raise UsageError(
                    f"cannot reuse results that lack {name}, or that ran a different text for it"
                )
        for engine, run in earlier.runs.items():
            if engine not in rerun:
                kept = {name: run.outcomes[name] for name in self.queries if name in run.outcomes}
                self.runs[engine] = Run(run.settings, kept, reused=True)

    def faults(self) -> list[str]:
        """Returns why the benchmark fails: Accel's errors, or an accelerator that never ran."""
        faults = []
        for engine, run in self.runs.items():
            if run.reused:
                continue
            prefix = engines.node_prefix(engine)
            if prefix and not any(outcome.ran_on(prefix) for outcome in run.outcomes.values()):
                faults.append(f"{engine} did not run: no plan has a node named {prefix}...")
            if engine != "accel":
                continue
            for name, outcome in run.outcomes.items():
                if outcome.error:
                    faults.append(f"accel failed at {name}")
                elif outcome.difference:
                    faults.append(f"accel's answer to {name} is not Spark's")
                elif not outcome.checked and self.reference in self.runs:
                    faults.append(f"Spark has no answer to {name} to check accel's against")
                elif self.suite == "hostile":
                    faults += self._past_limits(name, outcome, run.settings)
        return faults

    def _past_limits(self, query: str, accel: Outcome, settings: dict[str, str]) -> list[str]:
        """Returns a fault for each of the hostile suite's limits that Accel exceeded on a query."""
        faults = []
        spark = self.outcome(self.reference, query)
        if spark and spark.seconds and accel.seconds:
            allowed = spark.seconds * hostile.SLOWEST_RATIO + hostile.SLOWEST_EXTRA_SECONDS
            if accel.seconds > allowed:
                faults.append(
                    f"accel took {accel.seconds:.2f} s at {query}; the limit is {allowed:.2f} s"
                )
        most = engines.mebibytes(settings["spark.memory.offHeap.size"]) + hostile.MOST_MIB_PAST_POOL
        if (peak := (accel.sidecar_peak_bytes or 0) >> 20) > most:
            faults.append(f"accel's sidecar took {peak} MiB at {query}; the limit is {most} MiB")
        return faults

    def save(self, path: Path) -> None:
        """Writes the results to path."""
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a results file that `save` wrote."""
        try:
            data = json.loads(path.read_text())
            if data["version"] != VERSION:
                raise ValueError(f"version {data['version']}, expected {VERSION}")
            results = cls(data["suite"], Dataset(**data["dataset"]), dict(data["queries"]))
            for engine, run in data["runs"].items():
                results.runs[engine] = Run(run["settings"], reused=run["reused"])
                for name, fields in run["outcomes"].items():
                    answer = fields["answer"] and Answer(**fields["answer"])
                    results.runs[engine].outcomes[name] = Outcome(**fields | {"answer": answer})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} is not a results file: {error!r}") from error
        return results
