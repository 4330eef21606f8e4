"""Everyday PySpark jobs, on the tables of bench.events.

A job with a large result returns a hash of all its rows. That makes the engine compute every
column, as writing the rows out would, and gives a small answer to compare.
"""

from collections.abc import Callable
from typing import Any

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as f
from pyspark.sql.pandas import functions as pandas_functions

Job = Callable[[SparkSession], DataFrame]

KINDS = ["view", "search", "cart", "buy"]
PAYLOAD = "device struct<os: string, version: int>, items array<struct<sku: string, quantity: int>>"
LOG_LINE = r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\d+)$'
SESSION_GAP_SECONDS = 1800
SALTS = 8


def latest(spark: SparkSession) -> DataFrame:
    """Each user's latest event of each kind."""
    newest = Window.partitionBy("user_id", "kind").orderBy(f.desc("at"), f.desc("event_id"))
    ranked = spark.table("events").drop("payload").withColumn("rank", f.row_number().over(newest))
    return digest(ranked.where("rank = 1"))


def sessions(spark: SparkSession) -> DataFrame:
    """Groups each user's events into visits. Half an hour with no event ends a visit."""
    in_turn = Window.partitionBy("user_id").orderBy("at", "event_id")
    gap = f.unix_timestamp("at") - f.unix_timestamp(f.lag("at").over(in_turn))
    starts = f.when(gap <= SESSION_GAP_SECONDS, 0).otherwise(1)
    numbered = spark.table("events").withColumn("starts", starts)
    visits = numbered.withColumn("visit", f.sum("starts").over(in_turn)).groupBy("user_id", "visit")
    return digest(visits.agg(f.min("at"), f.max("at"), f.count("*"), f.sum("amount")))


def flatten(spark: SparkSession) -> DataFrame:
    """The items in the events' JSON, a row for each."""
    parsed = spark.table("events").select(
        "event_id",
        f.get_json_object("payload", "$.referrer").alias("referrer"),
        f.from_json("payload", PAYLOAD).alias("body"),
    )
    items = parsed.select("event_id", "referrer", "body.device.*", f.explode("body.items"))
    return digest(items.select("event_id", "referrer", "os", "version", "col.*"))


def scd2(spark: SparkSession) -> DataFrame:
    """Merges moves into a history of addresses, as a slowly changing dimension of type 2."""
    history = spark.table("addresses")
    moves = spark.table("moves").withColumnRenamed("city", "new_city")
    both = history.where("valid_to IS NULL").join(moves, "customer_id", "full")
    moved = f.col("new_city").isNotNull() & ~f.col("new_city").eqNullSafe(f.col("city"))
    kept = both.where("city IS NOT NULL").withColumn("valid_to", f.when(moved, f.col("moved_on")))
    opened = both.where(moved).selectExpr("customer_id", "new_city city", "moved_on valid_from")
    past = history.where("valid_to IS NOT NULL").unionByName(kept.select(history.columns))
    return digest(past.unionByName(opened, allowMissingColumns=True))


def pivot(spark: SparkSession) -> DataFrame:
    """What each user spent each day, with a column for each kind of event."""
    days = spark.table("events").groupBy("user_id", f.to_date("at").alias("day"))
    return digest(days.pivot("kind", [*KINDS]).sum("amount").na.fill(0))


def funnel(spark: SparkSession) -> DataFrame:
    """How many users viewed, then filled a cart, then bought."""
    firsts = [f.min(f.when(f.col("kind") == kind, f.col("at"))).alias(kind) for kind in KINDS]
    users = spark.table("events").groupBy("user_id", "country").agg(*firsts)
    return users.groupBy("country").agg(
        f.count("view").alias("viewed"),
        f.count_if(f.expr("cart > view")).alias("filled"),
        f.count_if(f.expr("cart > view AND buy > cart")).alias("bought"),
    )


def logs(spark: SparkSession) -> DataFrame:
    """Hourly traffic, from the text of a web server's log."""
    names = ["client", "time", "verb", "path", "status", "size"]
    fields = [f.regexp_extract("line", LOG_LINE, n).alias(name) for n, name in enumerate(names, 1)]
    hour = f.date_trunc("hour", f.to_timestamp("time", "dd/MMM/yyyy:HH:mm:ss Z")).alias("hour")
    area = f.split("path", "/")[1].alias("area")
    hits = spark.table("logs").select(fields).groupBy(hour, area, "verb", "status")
    return digest(hits.agg(f.sum(f.col("size").cast("long")), f.count_distinct("client")))


def clean(spark: SparkSession) -> DataFrame:
    """Tidies what people typed into a form."""
    age = f.col("age").try_cast("int")
    tidy = spark.table("signups").select(
        f.initcap(f.regexp_replace(f.trim("name"), r"\s+", " ")).alias("name"),
        f.lower(f.trim("email")).alias("email"),
        f.lpad(f.regexp_replace("phone", "[^0-9]", ""), 10, "0").alias("phone"),
        f.when(age.between(13, 110), age).alias("age"),
        f.to_date("joined", "MM/dd/yyyy").alias("joined"),
    )
    valid = tidy.dropna(subset=["joined"]).fillna({"age": -1}).where(f.col("email").contains("@"))
    return digest(valid.dropDuplicates())


def salted_join(spark: SparkSession) -> DataFrame:
    """Joins events to users, with a random salt that spreads the skewed user over several keys."""
    events = spark.table("events").withColumn("salt", f.floor(f.rand(7) * SALTS))
    salts = f.explode(f.sequence(f.lit(0), f.lit(SALTS - 1))).alias("salt")
    users = spark.table("users").select("*", salts).hint("merge")
    joined = events.join(users, ["user_id", "salt"])
    return joined.groupBy("tier", "country").agg(f.count("*"), f.sum("amount"))


def reuse(spark: SparkSession) -> DataFrame:
    """Caches a daily summary, and reads it twice."""
    days = spark.table("events").groupBy("user_id", f.to_date("at").alias("day"))
    daily = days.agg(f.sum("amount").alias("spent"), f.count("*").alias("events")).cache()
    by_user = daily.groupBy("user_id").agg(f.max("spent").alias("best"), f.sum("events"))
    return digest(daily.join(by_user, "user_id").where("spent = best"))


def python_udf(spark: SparkSession) -> DataFrame:
    """Groups purchases by the result of a Python UDF on their page."""
    area = f.udf(lambda page: page.split("/")[1].title(), "string")
    purchases = spark.table("events").where("kind = 'buy'")
    return digest(purchases.groupBy(area("page"), "user_id").agg(f.sum("amount")))


def pandas_udf(spark: SparkSession) -> DataFrame:
    """Groups events by the result of a pandas UDF on their user id."""
    vectorized: Any = pandas_functions.pandas_udf  # PySpark's stubs have only the deprecated form.
    cohort = vectorized(lambda users: users * 31 % 100_000, "long")
    events = spark.table("events")
    return digest(events.groupBy(cohort("user_id"), "kind").agg(f.sum("amount"), f.max("at")))


def digest(rows: DataFrame) -> DataFrame:
    """Returns the row count and a hash that depends on every value, but not on row order."""
    return rows.select(f.xxhash64("*").alias("hash")).agg(f.count("*"), f.bit_xor("hash"))


JOBS: list[Job] = [
    latest,
    sessions,
    flatten,
    scd2,
    pivot,
    funnel,
    logs,
    clean,
    salted_join,
    reuse,
    python_udf,
    pandas_udf,
]
