"""The suite "overhead": queries with next to no data, whose time is all fixed costs."""

STAGES = 20
TASKS = 1000


def _shuffles() -> str:
    """Passes one row through STAGES shuffles, each of one task."""
    rows = "(SELECT 1 AS n FROM region WHERE r_regionkey = 0)"
    for _ in range(STAGES):
        rows = (
            f"(SELECT count(*) AS n FROM (SELECT /*+ REPARTITION(n) */ n FROM {rows}) GROUP BY n)"
        )
    return f"SELECT * FROM {rows}"


def _broadcasts() -> str:
    """Joins five rows to STAGES scans, which differ so that Spark reuses none."""
    joins = [
        f"SEMI JOIN (SELECT * FROM nation WHERE n_nationkey <> {-i}) n{i} "
        f"ON r_regionkey = n{i}.n_regionkey"
        for i in range(STAGES)
    ]
    return f"SELECT r_name FROM region {' '.join(joins)}"


QUERIES = {
    "shuffles": _shuffles(),
    "broadcasts": _broadcasts(),
    "tasks": f"""
        SELECT r_name, count(*)
        FROM (SELECT /*+ REPARTITION({TASKS}, r_regionkey) */ r_name FROM region)
        GROUP BY r_name
    """,
}
