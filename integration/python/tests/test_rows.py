import datetime
import random
from decimal import Decimal

import pytest

from accel_spark._rows import difference

NAN = float("nan")


@pytest.mark.parametrize(
    ("spark", "accel"),
    [
        ([(1, "a"), (None, "b")], [(None, "b"), (1, "a")]),
        ([(0.1 + 0.2, NAN)], [(0.3, NAN)]),
        ([([0.1 + 0.2], {"a": 1.0, "b": None})], [([0.3], {"b": None, "a": 1.0})]),
        ([(bytearray(b"x"),)], [(bytearray(b"x"),)]),
        # A rounding difference in the first column makes the rows sort in opposite orders.
        ([(0.3, 1.0), (0.1 + 0.2, 2.0)], [(0.1 + 0.2, 1.0), (0.3, 2.0)]),
    ],
)
def test_the_same_answer(spark, accel):
    assert difference(spark, accel) is None


@pytest.mark.parametrize(
    ("spark", "accel"),
    [
        ([(1,)], []),
        ([(1,), (1,), (2,)], [(1,), (2,), (2,)]),
        ([(1.0,)], [(1.00001,)]),
        ([(NAN,)], [(float("inf"),)]),
        ([(None,)], [("None",)]),
        ([(NAN,)], [(None,)]),
        ([(10**18,)], [(10**18 + 1,)]),
        ([(Decimal("1.00000000001"),)], [(Decimal("1.00000000002"),)]),
        ([([1, 2],)], [([2, 1],)]),
    ],
)
def test_another_answer(spark, accel):
    assert difference(spark, accel)


def test_only_the_order_of_the_sort_columns_counts():
    rows = [(1, "a"), (1, "b"), (2, "c")]
    assert difference(rows, [rows[1], rows[0], rows[2]], [0]) is None
    assert difference(rows, rows[::-1], [0]).startswith("row 1 is")


def test_noise_and_order_never_matter():
    draw = random.Random(8)
    spark = [(draw.randrange(3), float(draw.randrange(5)), draw.random()) for _ in range(500)]
    accel = [(k, a * (1 + draw.uniform(-1e-12, 1e-12)), b) for k, a, b in spark]
    draw.shuffle(accel)
    assert difference(spark, accel) is None


def test_the_two_passes_of_a_repeated_hour_differ():
    first = datetime.datetime(2024, 11, 3, 1, 30)
    assert difference([(first,)], [(first.replace(fold=1),)])
