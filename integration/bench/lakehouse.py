"""The "lakehouse" suite: loads, changes and compacts a table, in each format and mode."""

from pyspark.sql import DataFrame, SparkSession

from bench.events import draw, one_of

ROWS_PER_SCALE = 3_000_000
ROWS_PER_FILE = 2_000_000

# The properties of a table, by format and mode: cow is copy-on-write, and mor is merge-on-read.
_MERGE_ON_READ = (
    f"'write.{change}.mode' = 'merge-on-read'" for change in ("merge", "update", "delete")
)
PROPERTIES = {
    ("delta", "cow"): "'delta.enableDeletionVectors' = 'false'",
    ("delta", "mor"): "'delta.enableDeletionVectors' = 'true'",
    ("iceberg", "cow"): "'format-version' = '2'",
    ("iceberg", "mor"): ", ".join(["'format-version' = '2'", *_MERGE_ON_READ]),
}


def tables(spark: SparkSession, scale: float) -> dict[str, DataFrame]:
    """Returns the orders to load, and changes to 1% and 10% of them, of which a fifth are new."""
    count = int(ROWS_PER_SCALE * scale)

    def orders(end: int, salt: str) -> DataFrame:
        return spark.range(end, numPartitions=count // ROWS_PER_FILE + 2).selectExpr(
            "id",
            f"{draw(f'customer{salt}', count // 20)} AS customer",
            f"date_add(DATE'2022-01-01', int(id * 1000 div {count})) AS day",
            f"CAST({draw(f'amount{salt}', 200000)} / 100 AS DECIMAL(12, 2)) AS amount",
            f"int({draw(f'quantity{salt}', 50)}) AS quantity",
            f"{one_of(f'status{salt}', 'new', 'paid', 'packed', 'shipped', 'returned')} AS status",
            f"concat('ref-', hex({draw(f'reference{salt}', 1 << 40)})) AS reference",
        )

    def changes(percent: int) -> DataFrame:
        chosen = f"{draw(f'chosen{percent}', 125)} < {percent}"
        return orders(count * 5 // 4, str(percent)).where(chosen).coalesce(2)

    return {"orders": orders(count, ""), "changes_1": changes(1), "changes_10": changes(10)}


def statements() -> dict[str, tuple[str, str]]:
    """Returns each step's statement, and the query that sums up the table after it, by name."""
    steps: dict[str, tuple[str, str]] = {}
    for (name, mode), properties in PROPERTIES.items():
        table = f"{'default' if name == 'delta' else name}.orders_{mode}"
        merge = f"""MERGE INTO {table} t USING changes_{{}} c ON t.id = c.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
        rewrite = f"""CALL iceberg.system.rewrite_data_files(
            table => '{table}', options => map('rewrite-all', 'true'))"""
        texts = {
            "load": f"""CREATE OR REPLACE TABLE {table} USING {name}
                TBLPROPERTIES ({properties}) AS SELECT * FROM orders""",
            "merge1": merge.format(1),
            "merge10": merge.format(10),
            "update": f"UPDATE {table} SET status = 'held' WHERE customer % 20 = 0",
            "delete": f"DELETE FROM {table} WHERE quantity < 2",
            "compact": f"OPTIMIZE {table}" if name == "delta" else rewrite,
        }
        check = f"SELECT count(*), bit_xor(xxhash64(*)) FROM {table}"
        steps |= {f"{name}-{mode}-{step}": (text, check) for step, text in texts.items()}
    return steps
