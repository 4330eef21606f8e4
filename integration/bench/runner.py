"""Runs a suite on one engine, and checks its answers against Spark's."""

import contextlib
from dataclasses import replace

from bench import answers, engines, report
from bench.results import Outcome, Results, Run
from bench.suites import Query
from bench.worker import Job, StartError, Worker


def measure(job: Job, queries: list[Query], repeats: int, results: Results) -> None:
    """Runs the queries, adds their outcomes to `results`, and prints each as it finishes."""
    run = results.runs[job.engine] = Run(job.settings)
    print(f"{job.engine}: starting and warming up; its log is {job.log}", flush=True)
    with contextlib.closing(Worker(job)) as worker:
        try:
            for number, query in enumerate(queries, 1):
                spark = results.outcome(results.reference, query.name)
                tries = [_once(worker, job.engine, query, spark) for _ in range(repeats)]
                outcome = run.outcomes[query.name] = _representative(tries)
                line = report.describe(job.engine, outcome)
                print(f"{job.engine} [{number}/{len(queries)}] {query.name}: {line}", flush=True)
        except StartError as error:
            print(f"{job.engine}: {error}", flush=True)
            for query in queries:
                run.outcomes.setdefault(query.name, Outcome(error=str(error)))


def _once(worker: Worker, engine: str, query: Query, spark: Outcome | None) -> Outcome:
    outcome = worker.run(query)
    if outcome.error and query.sort_merge and engines.family(engine) == engines.REFERENCE:
        second = worker.run(replace(query, sql=query.sort_merge))
        outcome = replace(second, first_error=outcome.error)
    if spark and spark.answer and outcome.answer:
        same_types = engine not in engines.STANDALONE
        outcome.checked = True
        outcome.difference = answers.difference(spark.answer, outcome.answer, same_types=same_types)
        if not outcome.difference:
            outcome.answer = None
    return outcome


def _representative(tries: list[Outcome]) -> Outcome:
    """Returns a run that failed or was wrong if there is one, or else the median by time."""
    ordered = sorted(tries, key=lambda outcome: outcome.valid_seconds or 0)
    return ordered[0] if ordered[0].valid_seconds is None else ordered[len(ordered) // 2]
