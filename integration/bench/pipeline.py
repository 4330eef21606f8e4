"""The "pipeline" suite: text files, VARIANT, the cache, Python and streams.

At scale 10, the CSV files and the JSON files each have over 2 GB, and so does the table as text.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f
from pyspark.sql.pandas import functions as pandas_functions

from bench.events import draw, one_of
from bench.jobs import Job, digest

CLICKS_PER_SCALE = 2_000_000
ORDERS_PER_SCALE = 700_000
FILES = 16
# The settings that name the data set's folder, and the folder to which a job writes.
DATA, OUTPUT = "spark.bench.data", "spark.bench.output"

CLICKS = """
    click_id BIGINT, user_id BIGINT, moment TIMESTAMP, day DATE, kind STRING, page STRING,
    amount DECIMAL(10, 2), score DOUBLE, country STRING, note STRING"""
ORDERS = """
    order_id BIGINT, moment TIMESTAMP, status STRING, total DOUBLE, gift BOOLEAN,
    customer STRUCT<id: BIGINT, name: STRING, address: STRUCT<city: STRING, zip: INT>>,
    items ARRAY<STRUCT<sku: STRING, quantity: INT, price: DOUBLE>>, tags ARRAY<STRING>"""


def write(spark: SparkSession, scale: float, folder: Path) -> None:
    """Writes the suite's tables, and their text files under `_text`."""

    def rows(per_scale: int, **columns: str) -> DataFrame:
        numbers = spark.range(int(per_scale * scale), numPartitions=FILES)
        return numbers.selectExpr(*(f"{value} AS {name}" for name, value in columns.items()))

    moment = f"timestamp_seconds(1704067200 + {draw('second', 30 * 86400)})"
    rows(
        CLICKS_PER_SCALE,
        click_id="id",
        user_id=draw("user", 1_000_000),
        moment=moment,
        day=f"date({moment})",
        kind=one_of("kind", "view", "view", "search", "cart", "buy"),
        page=f"concat('/', {one_of('area', 'shop', 'blog', 'help')}, '/', {draw('page', 5000)})",
        amount=f"CAST({draw('amount', 20000)} / 100 AS DECIMAL(10, 2))",
        score=f"{draw('score', 1_000_000)} / 1e4",
        country=one_of("country", "BR", "DE", "FR", "IN", "JP", "NG", "US"),
        note=f"concat({one_of('note', 'from a mail ', 'seen, liked ', '')}, hex(xxhash64(id)))",
    ).write.parquet(str(folder / "clicks"))
    clicks = spark.read.parquet(str(folder / "clicks"))
    clicks.write.csv(str(folder / "_text" / "clicks"), header=True)

    item = "named_struct('sku', concat('sku-', {}), 'quantity', 1 + {}, 'price', {} / 1e2)"
    items = (item.format(*(draw(f"{n}{m}", m) for m in (9000, 5, 9999))) for n in range(4))
    rows(
        ORDERS_PER_SCALE,
        order_id="id",
        moment=moment,
        status=one_of("status", "open", "paid", "paid", "sent"),
        total=f"{draw('total', 100_000)} / 1e2",
        gift=f"{draw('gift', 10)} = 0",
        customer=f"""named_struct(
            'id', {draw("customer", 1_000_000)}, 'name', concat('Zoë ', {draw("name", 50_000)}),
            'address', named_struct('city', concat('city ', {draw("city", 500)}),
                                    'zip', {draw("zip", 99_999)}))""",
        items=f"slice(array({', '.join(items)}), 1, 1 + {draw('items', 4)})",
        tags=f"slice(array('new', 'mobile', 'coupon'), 1, {draw('tags', 4)})",
    ).write.json(str(folder / "_text" / "orders"))
    _as_variants(spark, folder / "_text" / "orders").write.parquet(str(folder / "documents"))


def _as_variants(spark: SparkSession, lines: Path | str) -> DataFrame:
    return spark.read.text(str(lines)).selectExpr("parse_json(value) AS v")


def _text(spark: SparkSession, name: str) -> str:
    return f"{spark.conf.get(DATA)}/_text/{name}"


def _output(spark: SparkSession) -> str:
    return str(spark.conf.get(OUTPUT))


def csv(spark: SparkSession) -> None:
    """Converts CSV to Parquet."""
    rows = spark.read.csv(_text(spark, "clicks"), CLICKS, header=True)
    rows.write.parquet(_output(spark))


def json(spark: SparkSession) -> None:
    """Converts nested JSON to Parquet."""
    spark.read.json(_text(spark, "orders"), ORDERS).write.parquet(_output(spark))


def variant_ingest(spark: SparkSession) -> None:
    """Stores JSON lines as a VARIANT column."""
    _as_variants(spark, _text(spark, "orders")).write.parquet(_output(spark))


def stream(spark: SparkSession) -> None:
    """Streams JSON files through a filter and a projection into Delta, four files at a time."""
    orders = spark.readStream.option("maxFilesPerTrigger", 4).json(_text(spark, "orders"), ORDERS)
    paid = orders.where("status <> 'open'").withColumn("city", f.upper("customer.address.city"))
    sink = paid.writeStream.format("delta").option("checkpointLocation", f"{_output(spark)}/_at")
    sink.trigger(availableNow=True).start(_output(spark)).awaitTermination()


def infer(spark: SparkSession) -> DataFrame:
    """Infers the schemas of the CSV and the JSON files."""
    clicks = spark.read.csv(_text(spark, "clicks"), header=True, inferSchema=True)
    schemas = (rows.schema.json() for rows in (clicks, spark.read.json(_text(spark, "orders"))))
    return spark.range(1).select(*map(f.lit, schemas))


def variant_query(spark: SparkSession) -> DataFrame:
    """Filters and groups by paths of a VARIANT column."""
    return spark.sql("""
        SELECT variant_get(v, '$.customer.address.city', 'string') AS city, count(*),
          max(variant_get(v, '$.total', 'double')),
          sum(variant_get(v, '$.items[0].quantity', 'int'))
        FROM documents WHERE variant_get(v, '$.status', 'string') = 'paid' GROUP BY city""")


def cache(spark: SparkSession) -> DataFrame:
    """Caches the clicks, and runs three queries on them."""
    clicks = spark.table("clicks").cache()
    by_country = clicks.groupBy("country").agg(f.sum("amount"))
    by_page = clicks.where("kind = 'buy'").groupBy("page").agg(f.max("moment"))
    recent = clicks.where("click_id < 100000").select("user_id", "note")
    answers = [digest(rows).collect()[0] for rows in (by_country, by_page, recent)]
    return spark.range(1).select(f.lit(str(answers)))


def to_pandas(spark: SparkSession) -> DataFrame:
    """Collects half of the clicks, without their notes."""
    spark.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
    half = spark.table("clicks").where("click_id % 2 = 0")
    rows: Any = half.select("click_id", "user_id", "moment", "kind", "score").toPandas()
    return spark.range(1).select(f.lit(len(rows)), f.lit(int(rows["user_id"].sum())))


def pandas_udf(spark: SparkSession) -> DataFrame:
    """Adds a column with a cheap pandas UDF."""
    vectorized: Any = pandas_functions.pandas_udf  # PySpark's stubs have only the deprecated form.
    scaled = vectorized(lambda scores, users: scores * 2 + users, "double")
    return digest(spark.table("clicks").withColumn("scaled", scaled("score", "user_id")))


def apply_in_pandas(spark: SparkSession) -> DataFrame:
    """Subtracts the least score of each group of users."""

    def shifted(group: Any) -> Any:
        return group.assign(score=group["score"] - group["score"].min())

    rows = spark.table("clicks").selectExpr("user_id % 200 AS cohort", "click_id", "score")
    return digest(rows.groupBy("cohort").applyInPandas(shifted, rows.schema))


def _hash_of(source: str, columns: str = "*") -> str:
    return f"SELECT count(*), bit_xor(xxhash64({columns})) FROM {source}.`${{{OUTPUT}}}`"


# The jobs that write, each with a query that sums up what it wrote.
WRITES: dict[Callable[[SparkSession], None], str] = {
    csv: _hash_of("parquet"),
    json: _hash_of("parquet"),
    variant_ingest: _hash_of("parquet", "to_json(v)"),
    stream: _hash_of("delta"),
}
QUERIES: list[Job] = [infer, variant_query, cache, to_pandas, pandas_udf, apply_in_pandas]

_COPY = "COPY (FROM {}) TO '$output' (FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT)"
# The same conversions for DuckDB, which is told the types as Spark is.
DUCKDB = {
    "csv": _COPY.format("""read_csv('$data/_text/clicks/*.csv', header = true, escape = '\\',
        auto_detect = false, columns = {
          click_id: 'BIGINT', user_id: 'BIGINT', moment: 'TIMESTAMP', day: 'DATE', kind: 'TEXT',
          page: 'TEXT', amount: 'DECIMAL(10, 2)', score: 'DOUBLE', country: 'TEXT', note: 'TEXT'})
        """),
    "json": _COPY.format("""read_ndjson('$data/_text/orders/*.json', columns = {
          order_id: 'BIGINT', moment: 'TIMESTAMP', status: 'TEXT', total: 'DOUBLE', gift: 'BOOL',
          customer: 'STRUCT(id BIGINT, name TEXT, address STRUCT(city TEXT, zip INT))',
          items: 'STRUCT(sku TEXT, quantity INT, price DOUBLE)[]', tags: 'TEXT[]'})"""),
}
