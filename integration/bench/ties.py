"""Judges answers whose LIMIT cuts between tied rows, where any of those rows may be returned."""

import contextlib
import re
from dataclasses import replace

from bench import answers, engines
from bench.answers import Answer
from bench.results import Results
from bench.suites import Query
from bench.worker import Job, Worker

_LIMIT = re.compile(r"\blimit\s+\d+[\s;]*\Z", re.IGNORECASE)


def settle(job: Job, queries: list[Query], results: Results) -> None:
    """Accepts such answers, if Spark has all their tied rows when it runs without the limit.

    `job` may be that of any engine. Spark starts only if an answer to a query with a limit differs.
    """
    settings = results.runs[results.reference].settings
    reference = replace(job, engine=results.reference, settings=settings, warm_up=[])
    with contextlib.closing(Worker(reference)) as worker:
        for query in queries:
            spark = results.outcome(results.reference, query.name)
            outcomes = {engine: results.outcome(engine, query.name) for engine in results.runs}
            doubted = {engine: o for engine, o in outcomes.items() if o and o.difference}
            if not (doubted and spark and spark.answer and _LIMIT.search(query.sql)):
                continue
            unlimited = worker.run(replace(query, sql=_LIMIT.sub("", query.sql))).answer
            for engine, outcome in doubted.items():
                got, same_types = outcome.answer, engine not in engines.STANDALONE
                if unlimited and got and is_a_cut(spark.answer, got, unlimited, same_types):
                    print(f"{engine} {query.name}: its limit keeps other tied rows than Spark's")
                    outcome.difference = outcome.answer = None


def is_a_cut(want: Answer, got: Answer, unlimited: Answer, same_types: bool) -> bool:
    """Reports whether `got` is `want` with other rows of `unlimited` that tie with the last row."""
    keys = unlimited.order_by
    if not keys or unlimited.hides_keys or not want.rows or len(got.rows) != len(want.rows):
        return False

    def ties(row: answers.Row) -> bool:
        return all(row[key] == want.rows[-1][key] for key in keys)

    def agree(ours: list[answers.Row], theirs: list[answers.Row]) -> bool:
        pair = replace(want, rows=ours), replace(got, rows=theirs)
        return answers.difference(*pair, same_types=same_types) is None

    certain = sum(not ties(row) for row in want.rows)
    spare = [row for row in unlimited.rows if ties(row)]
    for row in got.rows[certain:]:
        match = next((other for other in spare if agree([other], [row])), None)
        if match is None:
            return False
        spare.remove(match)
    return agree(want.rows[:certain], got.rows[:certain])
