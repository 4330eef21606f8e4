import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from adbc_driver_flightsql import dbapi

from bench import ROOT
from flight import difference, plan_of, tpch

LARGE_SORT = """
    SELECT max(n) AS rows, sum(n * l_linenumber) AS checksum FROM (
      SELECT l_linenumber, row_number() OVER (
        ORDER BY l_comment || r_comment, l_orderkey, l_linenumber) AS n
      FROM lineitem, region WHERE r_regionkey < 2)
"""


@pytest.mark.parametrize("number", range(1, 23))
def test_tpch_gives_datafusions_answer(number, server, context):
    sql = tpch()[f"q{number}"]
    want = context.sql(sql).to_arrow_table()
    assert want.num_rows > 0
    assert difference(want, server.run(plan_of(context, sql))) is None


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n_regionkey FROM nation INTERSECT SELECT r_regionkey + 3 FROM region",
        "SELECT n_regionkey FROM nation EXCEPT SELECT r_regionkey + 3 FROM region",
        "SELECT n_name FROM nation UNION SELECT r_name FROM region",
        "SELECT count(DISTINCT o_custkey), count(DISTINCT o_clerk), min(o_orderdate) FROM orders",
        "SELECT r_name, n_name FROM region FULL JOIN nation ON r_regionkey = n_nationkey - 3",
        "SELECT * FROM (VALUES (1, 'a'), (2, NULL)) WHERE column1 NOT IN (3, 1)",
        "SELECT stddev(p_size), var(p_size), avg(p_size), sum(p_size / 7 % 3) FROM part",
        """SELECT n_name, rank() OVER (PARTITION BY n_regionkey ORDER BY n_name),
             sum(n_nationkey) OVER (ORDER BY n_name ROWS 2 PRECEDING),
             lead(n_name, 2, 'none') OVER (ORDER BY n_nationkey) FROM nation""",
        """SELECT upper(c_comment), left(c_name, -3), right(c_phone, c_nationkey - 5),
             substr(c_name, c_nationkey - 5, 8), concat(c_name, nullif(c_mktsegment, 'BUILDING')),
             c_name || '!', lpad(c_phone, 20, 'ab'), strpos(c_comment, 'the'), length(c_address),
             c_comment ILIKE '%THE%', c_comment ILIKE '%😀%',
             greatest(c_custkey, nullif(c_nationkey, 3)), abs(c_acctbal),
             round(sqrt(c_custkey), 2), CASE c_nationkey WHEN 1 THEN 'one' END
           FROM customer WHERE c_custkey < 200""",
        """SELECT o_orderdate + INTERVAL '1' MONTH, o_orderdate - INTERVAL '40' DAY,
             extract(dow FROM o_orderdate), extract(week FROM o_orderdate)
           FROM orders WHERE o_orderkey < 500""",
        "SELECT * FROM region WHERE r_regionkey > 100",
    ],
)
def test_other_plans_give_datafusions_answer(sql, server, context):
    want = context.sql(sql).to_arrow_table()
    assert difference(want, server.run(plan_of(context, sql)), ordered=False) is None


def test_a_plan_runs_unprepared(server, context):
    with dbapi.connect(server.uri, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.adbc_statement.set_substrait_plan(plan_of(context, "SELECT * FROM nation"))
        stream, _ = cursor.adbc_statement.execute_query()
        assert pa.RecordBatchReader._import_from_c(stream.address).read_all().num_rows == 25


def test_the_catalogue_lists_tables_and_their_schemas(server, data):
    with dbapi.connect(server.uri, autocommit=True) as connection:
        assert connection.adbc_get_info()["vendor_name"] == "Accel"
        assert connection.adbc_get_table_types() == ["TABLE"]
        (catalog,) = connection.adbc_get_objects(table_name_filter="p_r%").read_all().to_pylist()
        (schema,) = catalog["catalog_db_schemas"]
        assert [table["table_name"] for table in schema["db_schema_tables"]] == ["part", "partsupp"]
        orders = connection.adbc_get_table_schema("orders")
        assert orders.names == pq.read_schema(data / "orders.parquet").names
        assert orders.field("o_totalprice").type == pa.decimal128(15, 2)


def test_bad_requests_name_the_cause_and_the_server_goes_on(server, context):
    for request, cause in [
        ("SELECT 1", "send a Substrait plan"),
        (b"\xff\xff\xff", "not a Substrait plan"),
        (plan_of(context, "SELECT * FROM nation")[:-9], "not a Substrait plan"),
        (b" " * (5 << 20), "more than 4194304 bytes"),
        (b'{"relations": [{"rel": ' + b'{"sort": {"input": ' * 2000 + b"{}" + b"}}" * 2000 + b"}]}",
         "deeper than 3000"),
        (plan_of(context, "SELECT md5(n_name) FROM nation"), r"node 1 \(project\).*function md5"),
        (plan_of(context, "SELECT 1 / n_nationkey FROM nation"), "DIVIDE_BY_ZERO"),
    ]:  # fmt: skip
        with pytest.raises((dbapi.Error, OSError, pa.ArrowInvalid), match=cause):
            server.run(request)
    assert server.run(plan_of(context, "SELECT * FROM nation")).num_rows == 25


def test_32_clients_under_512_mib_get_right_answers(server, context):
    queries = [LARGE_SORT] * 4 + [tpch()[f"q{n}"] for n in (1, 3, 9, 13, 18, 21, 22)] * 4
    plans = {sql: plan_of(context, sql) for sql in queries}
    wanted = {sql: context.sql(sql).to_arrow_table() for sql in plans}
    with ThreadPoolExecutor(32) as clients:
        results = [clients.submit(server.run, plans[sql]) for sql in queries]
        while not all(result.done() for result in results):
            metrics = server.metrics()
            assert metrics["accel_queries_running"] <= 4
            assert metrics['accel_memory_bytes{state="used"}'] <= 512 << 20
            time.sleep(0.02)
    for sql, result in zip(queries, results, strict=True):
        assert difference(wanted[sql], result.result()) is None


def test_a_client_that_vanishes_frees_everything(small_server, context, tmp_path):
    server, spills = small_server, tmp_path
    client = """if True:
        import sys, time
        from adbc_driver_flightsql import dbapi
        cursor = dbapi.connect(sys.argv[1], autocommit=True).cursor()
        cursor.execute(bytes.fromhex(sys.argv[2]))
        print(cursor.fetchone() is not None, flush=True)
        time.sleep(600)
    """
    plan = plan_of(context, "SELECT * FROM lineitem, (VALUES (1), (2)) ORDER BY l_comment")
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    command = [sys.executable, "-c", client, server.uri, plan.hex()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "True\n"
            assert server.metrics()["accel_queries_running"] == 1
            assert any(spills.iterdir())
        finally:
            process.kill()
    deadline = time.monotonic() + 60
    while (metrics := server.metrics())["accel_queries_running"] and time.monotonic() < deadline:
        time.sleep(0.01)
    assert metrics["accel_queries_running"] == 0
    assert metrics['accel_memory_bytes{state="reserved"}'] == 0
    assert metrics['accel_memory_bytes{state="used"}'] == 0
    assert not any(spills.iterdir())
    assert not [fd for fd in descriptors.glob("*") if fd.resolve().suffix == ".parquet"]


def test_the_examples_in_the_manual_run(server, data):
    page = (ROOT / "docs" / "flight.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    program = "".join(examples).replace("grpc://127.0.0.1:8815", server.uri)
    program = program.replace("data/nation", str(data / "nation.parquet"))
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", program)
    assert len(printed.splitlines()) == 2
