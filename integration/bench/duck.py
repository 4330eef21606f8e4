"""Runs queries in DuckDB, on the files that Spark reads."""

import re
import shutil
import time
from pathlib import Path
from string import Template

import duckdb

from bench import answers, dataset
from bench.results import Outcome
from bench.suites import Query


class DuckDB:
    """A DuckDB connection under test."""

    def __init__(self, settings: dict[str, str], scratch: Path) -> None:
        # The file cache is off, so that DuckDB reads the files for each query as Spark does.
        own = {"temp_directory": str(scratch), "enable_external_file_cache": "false"}
        self._db = duckdb.connect(config={**own, **settings})
        self._folders = {"output": scratch / "output"}

    def use(self, folder: Path) -> None:
        """Creates a view for each table of the data set in `folder`, replacing earlier views."""
        self._folders["data"] = folder
        for table in dataset.tables(folder):
            files = [str(file) for file in sorted(table.rglob("*.parquet"))]
            self._db.read_parquet(files).create_view(table.name, replace=True)

    def run(self, query: Query) -> Outcome:
        """Runs a query, and times it from submitting the text to holding the last row."""
        if query.job and query.duckdb:
            return self._convert(query.duckdb)
        sql = query.duckdb or _dialect(query.sql)
        began = time.perf_counter()
        rows = self._db.execute(sql).fetchall()
        return Outcome(seconds=time.perf_counter() - began, answer=answers.encode(rows))

    def _convert(self, statement: str) -> Outcome:
        """Times a statement that writes files. They have no hash that Spark's could equal."""
        quoted = {name: str(path).replace("'", "''") for name, path in self._folders.items()}
        self._db.execute("SET preserve_insertion_order = false")
        began = time.perf_counter()
        self._db.execute(Template(statement).substitute(quoted))
        seconds = time.perf_counter() - began
        shutil.rmtree(self._folders["output"])
        return Outcome(seconds=seconds)

    def close(self) -> None:
        """Closes the connection."""
        self._db.close()


def _dialect(sql: str) -> str:
    """Turns backticks into double quotes, and quotes the aliases that are DuckDB keywords."""
    return re.sub(r"\)\s*(at|returns)\b", r') "\1"', sql.replace("`", '"'))
