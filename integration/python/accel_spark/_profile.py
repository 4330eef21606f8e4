"""The profile of one query."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from accel_spark import _driver


@dataclass(frozen=True, repr=False)
class Profile:
    """Where a query's time went, and what to do about it. It prints as its text."""

    text: str
    json: str

    def __repr__(self) -> str:
        return self.text


def profile(df: DataFrame) -> Profile:
    """Runs the query, discards its rows, and returns its profile.

    A command such as MERGE has already run. The profile is then of that run, with all its queries.
    """
    _driver.require_accel(df)
    calls = _driver.calls(df)
    if calls is None:
        raise RuntimeError("Over Spark Connect, profiles are in the Accel tab of the server's UI.")
    if _driver.is_command(df):
        return Profile(*calls.profileOfCommand(df._jdf))
    # A DataFrame that has run would reuse its plan and its shuffle output, so profile a copy.
    return Profile(*calls.profile(df.select("*")._jdf))
