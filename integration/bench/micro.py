"""The suites "micro" (single operators) and "fallback" (work that Accel can barely speed up)."""

import tempfile
from pathlib import Path
from urllib.parse import unquote, urlparse

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

from bench.jobs import Job, digest

# At scale 10, a table of two bigint columns takes 1 GB.
ROWS_PER_SCALE = 6_250_000
WIDE_COLUMNS = 200
TINY_QUERIES = 100
CSV = "_csv"

QUERIES = {
    "join": "SELECT count(*), sum(a.v + b.v) FROM pairs a JOIN other_pairs b USING (k)",
    "collect_list": """
        SELECT count(*), max(size(words)), max(array_max(words))
        FROM (SELECT collect_list(word) AS words FROM words GROUP BY k)
    """,
    "upper": "SELECT count_if(upper(word) < 'M') FROM words",
}
BOUNDARY = "SELECT v FROM pairs"
BOUNDARY_CHECK = "SELECT sum(v) FROM pairs"


def tables(spark: SparkSession, scale: float) -> dict[str, DataFrame]:
    """Returns the tables by name. `pairs` and `other_pairs` have the same keys in other orders."""
    count = int(ROWS_PER_SCALE * scale)

    def rows(share: float, *columns: str) -> DataFrame:
        return spark.range(max(int(count * share), 1), numPartitions=4).selectExpr(*columns)

    value = "pmod(xxhash64(id), 1000000) AS v"
    word = "lower(conv(xxhash64(id), 10, 36)) AS word"
    wide = [f"pmod(hash(id, {n}), 1000) AS c{n}" for n in range(WIDE_COLUMNS)]
    return {
        "pairs": rows(1, f"id * 1000003 % {count} AS k", value),
        "other_pairs": rows(1, f"id * 999983 % {count} AS k", value),
        "words": rows(0.5, f"pmod(hash(id), {count // 100}) AS k", word),
        "wide": rows(0.01, *wide),
        "tiny": spark.range(100, numPartitions=1).selectExpr("id", "id % 7 AS k"),
    }


def write_csv(spark: SparkSession, folder: Path) -> None:
    """Writes a tenth of the table `words` as CSV, inside the data set's folder."""
    words = spark.read.parquet(str(folder / "words"))
    words.where("k % 10 = 0").write.csv(str(folder / CSV))


def udf_pipeline(spark: SparkSession) -> DataFrame:
    """Runs two Python UDFs, with a filter and a concat between them."""
    shout = f.udf(lambda word: word.upper(), "string")
    vowels = f.udf(lambda word: sum(map(word.count, "AEIOU")), "int")
    loud = spark.table("words").where("k % 20 = 0").select("k", shout("word").alias("word"))
    return digest(loud.where("word < 'X'").select("k", vowels(f.concat("word", "k"))))


def csv_to_json(spark: SparkSession) -> DataFrame:
    """Converts a small CSV file to JSON."""
    data = Path(unquote(urlparse(spark.table("words").inputFiles()[0]).path)).parents[1]
    rows = spark.read.csv(str(data / CSV / "*.csv"), "k int, word string")
    with tempfile.TemporaryDirectory() as scratch:
        rows.write.json(f"{scratch}/out")
        written = sum(file.stat().st_size for file in Path(scratch, "out").glob("*.json"))
    return spark.range(1).select(f.lit(written))


def wide_projection(spark: SparkSession) -> DataFrame:
    """Computes 200 columns and writes them to the noop sink, which needs them as Spark rows."""
    rows = spark.table("wide").selectExpr(*(f"c{n} + {n} AS c{n}" for n in range(WIDE_COLUMNS)))
    rows.write.format("noop").mode("overwrite").save()
    return rows.where("c0 = 1 AND c1 < 20")


def tiny_queries(spark: SparkSession) -> DataFrame:
    """Runs many queries on a table of 100 rows, so that planning and scheduling dominate."""
    shapes = [
        "SELECT id FROM tiny WHERE id = {}",
        "SELECT sum(id) FROM tiny WHERE id <= {} GROUP BY k",
        "SELECT max(a.id) FROM tiny a JOIN tiny b ON a.k = b.id WHERE a.id <= {}",
        "SELECT id + {} FROM tiny ORDER BY k, id LIMIT 3",
    ]
    answers = (spark.sql(shapes[n % len(shapes)].format(n)).collect() for n in range(TINY_QUERIES))
    return spark.range(1).select(f.lit(sum(row[0] for rows in answers for row in rows)))


JOBS: list[Job] = [udf_pipeline, csv_to_json, wide_projection, tiny_queries]
