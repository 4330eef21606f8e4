import pytest

from bench.answers import encode
from bench.ties import is_a_cut

UNLIMITED = [(1, "a"), (2, "b"), (2, "c"), (2, "d"), (3, "e")]


@pytest.mark.parametrize(
    ("rows", "accepted"),
    [
        ([(1, "a"), (2, "d"), (2, "b")], True),
        ([(1, "a"), (2, "d"), (2, "d")], False),
        ([(1, "a"), (2, "b"), (2, "x")], False),
        ([(1, "a"), (2, "b"), (3, "e")], False),
        ([(1, "x"), (2, "b"), (2, "d")], False),
        ([(2, "b"), (2, "c"), (2, "d")], False),
        ([(1, "a"), (2, "b")], False),
    ],
)
def test_only_the_rows_that_tie_with_the_last_may_differ(rows, accepted):
    want, unlimited = encode(UNLIMITED[:3], [0]), encode(UNLIMITED, [0])
    assert is_a_cut(want, encode(rows), unlimited, same_types=True) == accepted


def test_rows_do_not_tie_if_a_key_is_not_selected():
    want, unlimited = encode(UNLIMITED[:2], [0]), encode(UNLIMITED, [0])
    unlimited.hides_keys = True
    assert not is_a_cut(want, encode([(1, "a"), (2, "c")]), unlimited, same_types=True)
