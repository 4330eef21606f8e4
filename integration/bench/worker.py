"""Runs an engine in a child process, so that a crash or a hang fails only one query."""

import contextlib
import multiprocessing
import os
import signal
import tempfile
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import cast

from bench.duck import DuckDB
from bench.results import Outcome
from bench.sail import Sail
from bench.spark import Spark
from bench.suites import Query

STOP_SECONDS = 20

Engine = Spark | DuckDB | Sail
_ENGINES: dict[str, type[Engine]] = {"duckdb": DuckDB, "sail": Sail}


@dataclass(frozen=True)
class Job:
    """What a worker needs to get an engine ready."""

    engine: str
    settings: dict[str, str]
    data: Path
    warm_up_data: Path
    warm_up: list[Query]
    # The file that receives everything that the engine prints.
    log: Path
    # Seconds allowed for getting ready, and for each query.
    timeout: float


class StartError(Exception):
    """An engine could not be started."""


class Worker:
    """Runs queries on one engine, which it starts on first use and restarts after any failure."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._running = contextlib.ExitStack()
        self._pipe: Connection | None = None

    def run(self, query: Query) -> Outcome:
        """Runs a query on a warmed-up engine. Raises StartError if the engine cannot start."""
        pipe = self._pipe or self._start()
        with contextlib.suppress(BrokenPipeError):  # If the process died, _reply says so.
            pipe.send(query)
        outcome = self._reply(pipe)
        if outcome.error:
            self.close()
        return outcome

    def close(self) -> None:
        """Ends the engine and everything that it started."""
        self._pipe = None
        self._running.close()

    def _start(self) -> Connection:
        scratch = Path(self._running.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
        context = multiprocessing.get_context("spawn")
        pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._job, scratch, theirs))
        process.start()
        theirs.close()
        group = cast(int, process.pid)

        @self._running.callback
        def stop() -> None:
            pipe.close()
            try:
                process.join(STOP_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)
                process.join()

        if error := self._reply(pipe).error:
            self.close()
            raise StartError(f"could not start: {error}")
        self._pipe = pipe
        return pipe

    def _reply(self, pipe: Connection) -> Outcome:
        if not pipe.poll(self._job.timeout):
            return Outcome(error=f"no answer within {self._job.timeout:g} s")
        try:
            outcome: Outcome = pipe.recv()
        except (EOFError, ConnectionError):
            return Outcome(error="the engine's process died")
        return outcome


def _serve(job: Job, scratch: Path, pipe: Connection) -> None:
    """Replies once when the engine is ready, and then to each query until the pipe closes."""
    os.setsid()
    with job.log.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    with contextlib.ExitStack() as stack:
        try:
            engine = _ENGINES.get(job.engine, Spark)(job.settings, scratch)
            stack.callback(engine.close)
            engine.use(job.warm_up_data)
            for query in job.warm_up:
                _attempt(engine, query, f"warm-up {query.name}")
            engine.use(job.data)
        except Exception as error:
            pipe.send(_failure(error))
            return
        pipe.send(Outcome())
        with contextlib.suppress(EOFError):
            while query := pipe.recv():
                pipe.send(_attempt(engine, query, query.name))


def _attempt(engine: Engine, query: Query, title: str) -> Outcome:
    print(f"=== {title}", flush=True)
    try:
        return engine.run(query)
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> Outcome:
    """Logs the whole traceback, and returns an outcome with the start of the error message."""
    traceback.print_exception(error)
    # Py4J puts the Java exception on the message's second line. It fetches that text from the
    # JVM, which may be dead, so str(error) could raise; format_exception_only does not.
    summary = traceback.format_exception_only(error)[0]
    return Outcome(error=" ".join(summary.splitlines()[:2])[:500])
