"""Writes Parquet files with pyarrow and DuckDB into a new folder, for OtherWritersSuite.

Files named same-* have the same rows and columns. Spark cannot read those named refused-*.
"""

import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 600
SMALL = {"row_group_size": 250, "data_page_size": 200, "write_batch_size": 40}
PLAIN = {"use_dictionary": False}
DELTAS = {
    "id": "DELTA_BINARY_PACKED",
    "day": "DELTA_BINARY_PACKED",
    "text": "DELTA_BYTE_ARRAY",
    "blob": "DELTA_LENGTH_BYTE_ARRAY",
    "flag": "RLE",
}
PYARROW = {
    "same-default": {},
    "same-gzip-v2-pages": {"compression": "gzip", "data_page_version": "2.0", **SMALL},
    "same-zstd-indexes": {"compression": "zstd", "write_page_index": True, **SMALL, **PLAIN},
    "same-lz4-checksums": {"compression": "lz4", "write_page_checksum": True, **SMALL},
    "same-bare": {"compression": "none", "write_statistics": False, "store_schema": False},
    "same-full-dictionary": {"dictionary_pagesize_limit": 300, **SMALL},
    "same-deltas": {"column_encoding": DELTAS, "data_page_version": "2.0", **SMALL, **PLAIN},
    "same-bloom": {"bloom_filter_options": {"id": {"ndv": ROWS}, "text": {"ndv": ROWS}}, **SMALL},
    "same-integer-decimals": {"store_decimal_as_integer": True},
    "same-item-lists": {"use_compliant_nested_type": False},
    "same-int96": {"use_deprecated_int96_timestamps": True},
    "same-millis": {"coerce_timestamps": "ms"},
    "version-1": {"version": "1.0"},
    "refused-brotli": {"compression": "brotli"},
    "refused-streams": {"use_byte_stream_split": ["ratio"], **PLAIN},
}
DUCKDB = {
    "same-default": "COMPRESSION snappy",
    "same-zstd-plain": "COMPRESSION zstd, DICTIONARY_SIZE_LIMIT 0",
    "same-lz4-bloom": "COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 1000, FIELD_IDS 'auto'",
    "same-gzip-v2": "COMPRESSION gzip, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 1000",
    "refused-streams": "PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0",
}


def column(kind, value):
    """Returns a column with a null in every eleventh row."""
    return pa.array([None if i % 11 == 10 else value(i) for i in range(ROWS)], kind)


def table():
    """Returns rows of most types, including edge values."""
    epoch = datetime(1969, 12, 31, tzinfo=UTC)
    nested = pa.struct([("n", pa.int32()), ("tags", pa.list_(pa.string()))])
    columns = {
        "id": column(pa.int64(), int),
        "flag": column(pa.bool_(), lambda i: i % 3 == 0),
        "tiny": column(pa.int8(), lambda i: i % 256 - 128),
        "unsigned": column(pa.uint32(), lambda i: i * 7_000_000),
        "huge": column(pa.uint64(), lambda i: i * 3 * 10**16),
        "ratio": column(pa.float64(), lambda i: {300: float("nan"), 1: -0.0}.get(i, i / 7)),
        "price": column(pa.decimal128(9, 2), lambda i: Decimal(i - 300) / 4),
        "wide": column(pa.decimal128(38, 20), lambda i: Decimal(i) + Decimal("1e-20")),
        "text": column(pa.string(), lambda i: f"é {i}" * (i % 4)),
        "blob": column(pa.binary(), lambda i: bytes([i % 256]) * (i % 20)),
        "day": column(pa.date32(), lambda i: date(1500, 1, 1) + timedelta(days=400 * i)),
        "at": column(pa.timestamp("us", "UTC"), lambda i: epoch + timedelta(minutes=7 * i)),
        "nested": column(nested, lambda i: {"n": i, "tags": [None, "a", "b"][: i % 4]}),
        "counts": column(pa.map_(pa.string(), pa.int32()), lambda i: [("k", i), ("l", None)]),
    }
    return pa.table(columns)


def main(folder):
    folder.mkdir()
    rows = table()
    for name, options in PYARROW.items():
        pq.write_table(rows, folder / f"{name}.pyarrow.parquet", **options)
    pq.write_table(rows.slice(0, 0), folder / "same-empty.pyarrow.parquet")
    rarer = {
        "nothing": pa.nulls(ROWS),
        "fixed": column(pa.binary(3), lambda i: b"%03d" % i),
        "local": column(pa.timestamp("ms"), int),
        "category": column(pa.string(), lambda i: str(i % 3)).dictionary_encode(),
    }
    pq.write_table(pa.table(rarer), folder / "rarer-types.pyarrow.parquet")
    with duckdb.connect() as db:
        db.register("source", rows)
        for name, options in DUCKDB.items():
            path = str(folder / f"{name}.duckdb.parquet")
            db.execute(f"COPY source TO ? (FORMAT parquet, {options})", [path])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
