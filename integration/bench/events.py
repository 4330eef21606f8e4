"""The data of the "jobs" suite: a shop's clicks, its web log, and its customers.

Every value is a hash of the row's number, so the rows do not depend on how Spark splits the work.
"""

from pyspark.sql import DataFrame, SparkSession

EVENTS_PER_SCALE = 2_000_000
EVENTS_PER_USER = 20
ROWS_PER_FILE = 2_000_000


def tables(spark: SparkSession, scale: float) -> dict[str, DataFrame]:
    """Returns the tables, by name."""
    events = int(EVENTS_PER_SCALE * scale)
    users = events // EVENTS_PER_USER

    def rows(count: int, **columns: str) -> DataFrame:
        numbers = spark.range(count, numPartitions=count // ROWS_PER_FILE + 2)
        return numbers.selectExpr(*(f"{value} AS {name}" for name, value in columns.items()))

    moment = f"timestamp_seconds(1704067200 + {draw('day', 7)} * 86400 + {draw('second', 86400)})"
    page = f"concat('/', {one_of('area', 'shop', 'blog', 'help')}, '/', {draw('page', 500)})"
    item = "named_struct('sku', concat('sku-', {}), 'quantity', 1 + {})"
    items = ", ".join(item.format(draw(f"sku{n}", 2000), draw(f"n{n}", 5)) for n in range(3))
    payload = f"""to_json(named_struct(
        'device', named_struct(
            'os', {one_of("os", "android", "ios", "linux")}, 'version', {draw("version", 15)}),
        'referrer', {page},
        'items', slice(array({items}), 1, {draw("items", 4)})))"""
    line = f"""concat(
        '10.', {draw("a", 8)}, '.', {draw("b", 256)}, '.', {draw("c", 256)},
        ' - - [', date_format({moment}, 'dd/MMM/yyyy:HH:mm:ss'), ' +0000] "',
        {one_of("verb", "GET", "GET", "GET", "POST")}, ' ', {page}, ' HTTP/1.1" ',
        {one_of("status", "200", "200", "200", "304", "404", "500")}, ' ', {draw("size", 50000)})
    """
    name = one_of("first", "ada", " Émile", "GRACE ", "linus", "José")
    return {
        "events": rows(
            events,
            event_id="id",
            # User 0 has a tenth of all events, which skews joins and windows on user_id.
            user_id=f"IF({draw('robot', 10)} = 0, 0, {draw('user', users)})",
            at=moment,
            kind=one_of("kind", "view", "view", "view", "search", "cart", "buy"),
            page=page,
            amount=f"CAST({draw('amount', 20000)} / 100 AS DECIMAL(10, 2))",
            country=one_of("country", "BR", "DE", "FR", "IN", "JP", "NG", "US"),
            payload=payload,
        ),
        "logs": rows(events // 2, line=line),
        "signups": rows(
            events // 2,
            name=f"concat({name}, ' no', {draw('last', users)})",
            email=f"concat('User', {draw('mail', events)}, {one_of('host', '@a.test ', '')})",
            phone=f"concat('(', {draw('area', 900)} + 100, ') ', {draw('line', 9999999)})",
            age=f"IF({draw('aged', 9)} = 0, 'n/a', string({draw('age', 120)}))",
            joined=f"IF({draw('dated', 20)} = 0, NULL, date_format({moment}, 'MM/dd/yyyy'))",
        ),
        "users": rows(users, user_id="id", tier=one_of("tier", "free", "plus", "pro")),
        "addresses": rows(
            events // 2,
            customer_id="id div 2",
            city=f"concat('city ', {draw('city', 3)})",
            valid_from="IF(id % 2 = 0, DATE'2020-01-01', DATE'2022-01-01')",
            valid_to="IF(id % 2 = 0, DATE'2022-01-01', NULL)",
        ),
        "moves": rows(
            events // 8,
            customer_id="id * 3",
            city=f"concat('city ', {draw('moved', 3)})",
            moved_on=f"date({moment})",
        ),
    }


def draw(salt: str, below: int) -> str:
    """Returns SQL for a pseudorandom integer in [0, below). Each salt gives other numbers."""
    return f"pmod(xxhash64(id, '{salt}'), {below})"


def one_of(salt: str, *values: str) -> str:
    """Returns SQL for a pseudorandom choice among strings."""
    texts = ", ".join(f"'{value}'" for value in values)
    return f"elt(1 + int({draw(salt, len(values))}), {texts})"
