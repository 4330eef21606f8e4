"""Stores query answers in a form that JSON keeps exactly, and compares them with Spark's."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

TOLERANCE = 1e-9
NUMBERS = {"int", "Decimal", "float"}

Row = list[str | None]


@dataclass
class Answer:
    """The rows of a query. Each cell is stored as text, so that JSON cannot round a number."""

    # The Python type of each column; None where it holds only nulls.
    types: list[str | None]
    rows: list[Row]
    # The columns that the query sorts by. Rows that tie in them may come in any order.
    order_by: list[int] = field(default_factory=list)
    # Whether the query also sorts by values that it does not select.
    hides_keys: bool = False


def encode(rows: Iterable[Sequence[object]], order_by: Sequence[int] = ()) -> Answer:
    """Converts the rows that an engine returned into an Answer."""
    rows = list(rows)
    types = [
        next((type(cell).__name__ for cell in column if cell is not None), None)
        for column in zip(*rows, strict=True)
    ]
    text = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return Answer(types, text, list(order_by))


def difference(want: Answer, got: Answer, *, same_types: bool = True) -> str | None:
    """Describes the first difference between `got` and Spark's answer `want`, or returns None.

    Floats must agree to the relative TOLERANCE, and all other values must be equal. Pass
    same_types=False for an engine that picks other numeric types than Spark. Numbers are then
    compared by value, and a float matches a decimal if they agree to the decimal's last place.
    """
    if len(want.rows) != len(got.rows):
        return f"{len(got.rows)} rows, but Spark has {len(want.rows)}"
    if len(want.types) != len(got.types):
        return f"{len(got.types)} columns, but Spark has {len(want.types)}"
    types = list(zip(want.types, got.types, strict=True))
    for column, (ours, theirs) in enumerate(types):
        if ours != theirs and (same_types or not {ours, theirs} <= NUMBERS):
            return f"column {column + 1} is {theirs or 'null'}, but Spark's is {ours or 'null'}"

    def agree(a: Row, b: Row, columns: Iterable[int]) -> bool:
        return all(_same(a[c], b[c], *types[c], same_types) for c in columns)

    # Both answers are sorted and then compared row by row. Float columns are the last sort keys,
    # so that rounding differences cannot put the two answers in different orders.
    columns = sorted(range(len(types)), key=lambda c: "float" in types[c])

    def key(row: Row) -> list[tuple[int, Decimal | str]]:
        return [_sort_key(row[c], types[c][0]) for c in columns]

    for a, b in zip(sorted(want.rows, key=key), sorted(got.rows, key=key), strict=True):
        if not agree(a, b, columns):
            return f"has row {b} where Spark has {a}"
    for position, (a, b) in enumerate(zip(want.rows, got.rows, strict=True), 1):
        if not agree(a, b, want.order_by):
            return f"out of order: row {position} is {b}, but Spark's is {a}"
    return None


def _sort_key(cell: str | None, kind: str | None) -> tuple[int, Decimal | str]:
    if cell is None:
        return 0, ""
    if kind in NUMBERS and cell != "nan":
        return 1, Decimal(cell)
    return 2, cell


def _same(
    want: str | None, got: str | None, want_type: str | None, got_type: str | None, exact: bool
) -> bool:
    if want == got:
        return True
    if want is None or got is None or want_type not in NUMBERS:
        return False
    if "float" not in (want_type, got_type):
        return not exact and Decimal(want) == Decimal(got)
    last_place = 10.0 ** int(Decimal(want).as_tuple().exponent) if want_type == "Decimal" else 0
    return math.isclose(float(want), float(got), rel_tol=TOLERANCE, abs_tol=last_place)
