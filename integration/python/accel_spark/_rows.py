"""Compares the rows of two runs of a query."""

from __future__ import annotations

import datetime
import math
from collections import defaultdict
from typing import Hashable, Sequence, Tuple

TOLERANCE = 1e-9

Rows = Sequence[Sequence[object]]
_Floats = Tuple[float, ...]


def difference(spark: Rows, accel: Rows, sort_columns: Sequence[int] = ()) -> str | None:
    """Describes the first way in which the answers differ, if they do.

    Floats must agree to the relative TOLERANCE, and all other values must be equal. Rows may come
    in any order, but the values in `sort_columns` must come in the same order in both answers.
    """
    if len(spark) != len(accel):
        return f"Spark has {len(spark)} rows and Accel {len(accel)}"
    candidates = _by_exact_part(accel)
    for exact, rows in _by_exact_part(spark).items():
        others = candidates[exact]
        # Both lists are sorted by their floats, so the matching row is nearly always the last one.
        for floats, row in reversed(rows):
            places = reversed(range(len(others)))
            match = next((i for i in places if _close(floats, others[i][0])), None)
            if match is None:
                nearest = f", and has {others[-1][1]}" if others else ""
                return f"Accel lacks Spark's {row}{nearest}"
            del others[match]
    for position, rows_here in enumerate(zip(spark, accel) if sort_columns else (), 1):
        want, got = (_split([row[c] for c in sort_columns]) for row in rows_here)
        if want[0] != got[0] or not _close(want[1], got[1]):
            return f"row {position} is {rows_here[0]} in Spark and {rows_here[1]} in Accel"
    return None


def _by_exact_part(rows: Rows) -> defaultdict[Hashable, list[tuple[_Floats, Sequence[object]]]]:
    groups: defaultdict[Hashable, list[tuple[_Floats, Sequence[object]]]] = defaultdict(list)
    for row in rows:
        exact, floats = _split(row)
        groups[exact].append((floats, row))
    for group in groups.values():
        group.sort(key=lambda entry: entry[0])
    return groups


def _split(row: Sequence[object]) -> tuple[Hashable, _Floats]:
    """Separates the finite floats in a row, at any depth, from everything else."""
    floats: list[float] = []

    def exact(value: object) -> Hashable:
        if isinstance(value, float):
            if not math.isfinite(value):
                return repr(value)
            floats.append(value)
            return float
        if isinstance(value, (list, tuple)):
            return tuple(exact(item) for item in value)
        if isinstance(value, dict):
            return exact(sorted(value.items(), key=lambda item: repr(item[0])))
        if isinstance(value, bytearray):
            return bytes(value)
        if isinstance(value, datetime.datetime):
            # When clocks go back, an hour repeats. Only `fold` tells the two apart, and == ignores
            # it.
            return value, value.fold
        if hasattr(value, "toJson"):  # A VARIANT.
            return str(value.toJson())
        if value is None:
            return None
        if isinstance(value, Hashable) and type(value).__eq__ is not object.__eq__:
            return value
        return type(value).__qualname__, repr(value)

    return exact(tuple(row)), tuple(floats)


def _close(want: _Floats, got: _Floats) -> bool:
    return all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(want, got))
