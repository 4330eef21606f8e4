"""The suite "shapes": kinds of query that TPC lacks, on Zstandard files from other writers."""

from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from bench import sqlfile

FILES = 8
# pyarrow writes these tables, and DuckDB the others.
BY_PYARROW = ["hits", "stores"]

_FOLDER = Path(__file__).parent
_DIALECT = "\n-- duckdb\n"


def queries() -> dict[str, tuple[str, str]]:
    """Returns the text of each query for Spark and for DuckDB, by name."""
    texts = sqlfile.statements(_FOLDER / "queries.sql", 1).items()
    parts = {name: text.partition(_DIALECT) for name, text in texts}
    return {name: (ours, theirs or ours) for name, (ours, _, theirs) in parts.items()}


def write(scale: float, folder: Path) -> None:
    """Writes the tables of tables.sql into `folder`."""
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        # A number below n, which depends only on the row's number and on the salt.
        db.execute("CREATE MACRO draw(id, salt, n) AS CAST(hash(hash(id) // 2 + salt) % n AS INT)")
        for name, text in sqlfile.statements(_FOLDER / "tables.sql", scale).items():
            print(f"  writing {name}", flush=True)
            (folder / name).mkdir(parents=True)
            for part in range(FILES):
                rows = db.sql(text, params={"part": part, "parts": FILES})
                file = str(folder / name / f"{part}.parquet")
                if name in BY_PYARROW:
                    pq.write_table(rows.to_arrow_table(), file, compression="zstd")
                else:
                    rows.write_parquet(file, compression="zstd")
