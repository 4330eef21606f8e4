"""The suite "files": one table in many small files, to measure the overhead per file."""

from pathlib import Path

import duckdb

FILES_PER_SCALE = 1000
ROWS_PER_FILE = 2048  # The smallest row group that DuckDB writes.

QUERIES = {
    "count": "SELECT count(*) FROM readings",
    "group": "SELECT kind, count(*), sum(price), max(id) FROM readings GROUP BY kind",
}


def write(scale: float, folder: Path) -> None:
    """Creates `folder`, and writes the table `readings` in it."""
    folder.mkdir()
    rows = f"""
        SELECT i AS id, 'kind ' || (hash(i) % 20) AS kind, (i % 997)::DECIMAL(9, 2) AS price
        FROM range({round(scale * FILES_PER_SCALE) * ROWS_PER_FILE}) numbers(i)
    """
    layout = f"FORMAT parquet, ROW_GROUP_SIZE {ROWS_PER_FILE}, ROW_GROUPS_PER_FILE 1"
    with duckdb.connect(config={"threads": "1"}) as db:
        db.execute(f"COPY ({rows}) TO ? ({layout})", [str(folder / "readings")])
