"""Tests the write suite's checks with pyarrow and DuckDB. Scala tests read back with Spark."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench import cli, writes


def measured(folder, values, native=True):
    (folder / "month=1").mkdir(parents=True)
    pq.write_table(pa.table({"numbers": values}), folder / "month=1" / "part-0.parquet")
    digests = writes._other_digests(folder)
    return writes.Measured(len(values), [1.0], native, 100, digests)


def test_order_does_not_matter_and_values_do(tmp_path):
    spark = measured(tmp_path / "spark", [[1, None], [], None])
    same = measured(tmp_path / "same", [None, [1, None], []])
    other = measured(tmp_path / "other", [[1], [], None], native=False)
    assert writes.faults({"nested": {"spark": spark, "accel": same}}) == []
    assert writes.faults({"nested": {"spark": spark, "accel": other}}) == [
        "accel left the write nested to Spark",
        "pyarrow reads other rows from accel's files of nested than from Spark's",
        "DuckDB reads other rows from accel's files of nested than from Spark's",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--engines spark", "write takes no --engines"),
        ("--data .", "write takes no --data"),
        ("--queries flat,csv", "write has no query 'csv'"),
    ],
)
def test_write_refuses(arguments, message, capsys):
    with pytest.raises(SystemExit):
        cli.main(["--suite", "write", *arguments.split()])
    assert message in capsys.readouterr().err
