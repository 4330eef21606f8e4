import pytest

from bench import UsageError, engines, report
from bench.answers import encode
from bench.dataset import Dataset
from bench.results import Outcome, Results, Run

NATIVE = ["AdaptiveSparkPlan", "WholeStageCodegen (1)", "ColumnarToRow", "AccelSort", "Subquery"]


def results(**accel):
    spark = {"q1": Outcome(6.0, answer=encode([(1, "a")], [0])), "q2": Outcome(3.0)}
    ours = {"q1": Outcome(2.0, checked=True, nodes=NATIVE), **accel}
    runs = {"spark": Run({}, spark), "accel": Run({}, ours)}
    return Results("tpch", Dataset("tpch", 1), {"q1": "one", "q2": "two"}, runs)


def test_only_wrappers_may_be_left_to_spark():
    assert Outcome(nodes=NATIVE).left_to_spark("Accel") == []
    assert Outcome(nodes=[*NATIVE, "Exchange"]).left_to_spark("Accel") == ["Exchange"]


@pytest.mark.parametrize(
    ("accel", "faults"),
    [
        ({}, []),
        ({"q2": Outcome(error="lost")}, ["accel failed at q2"]),
        ({"q2": Outcome(1.0, difference="rows")}, ["accel's answer to q2 is not Spark's"]),
        ({"q2": Outcome(1.0)}, ["Spark has no answer to q2 to check accel's against"]),
        (
            {"q1": Outcome(1.0, checked=True, nodes=["Sort"])},
            ["accel did not run: no plan has a node named Accel..."],
        ),
    ],
)
def test_faults(accel, faults):
    assert results(**accel).faults() == faults


def test_tuned_spark_is_the_reference_when_it_is_the_only_spark():
    tuned = results(q2=Outcome(1.0))
    tuned.runs["spark-tuned"] = tuned.runs["spark"]
    assert tuned.reference == "spark"
    del tuned.runs["spark"]
    assert tuned.faults() == ["Spark has no answer to q2 to check accel's against"]
    assert "|speed-uponspark-tuned|1.00x|3.00x|||" in report.table(tuned).replace(" ", "")


def test_a_wrong_answer_earns_no_speed_up(tmp_path):
    wrong = results(q2=Outcome(0.1, checked=True, difference="rows"))
    rows = [line.replace(" ", "") for line in report.table(wrong).splitlines()]
    assert "|q1|6.00|2.00|fully|-|" in rows
    assert "|q2|3.00|WRONG0.10|no|-|" in rows
    assert "|speed-uponspark|1.00x|3.00x|||" in rows
    report.chart(wrong, tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_reuse_takes_the_peers_from_a_file(tmp_path):
    results().save(tmp_path / "earlier.json")
    now = Results("tpch", Dataset("tpch", 1), {"q1": "one"})
    now.reuse(Results.load(tmp_path / "earlier.json"), ["accel"])
    assert now.runs == {"spark": Run({}, {"q1": results().outcome("spark", "q1")}, reused=True)}


@pytest.mark.parametrize(
    ("scale", "queries", "message"),
    [(10, {"q1": "one"}, "on tpch-1 for tpch on tpch-10"), (1, {"q1": "new"}, "different text")],
)
def test_reuse_needs_the_same_data_and_queries(scale, queries, message):
    with pytest.raises(UsageError, match=message):
        Results("tpch", Dataset("tpch", scale), queries).reuse(results(), [])


def test_memory_is_equal_for_all(monkeypatch, tmp_path):
    monkeypatch.setattr(engines, "ACCEL_JAR", tmp_path)

    def memory(engine, *sizes):
        settings = engines.settings(engine, engines.Resources(*sizes))
        return settings["spark.driver.memory"], settings.get("spark.memory.offHeap.size")

    assert memory("spark", 12288) == ("12288m", None)
    assert memory("accel", 12288) == ("6144m", "6144m")
    assert memory("spark", 12288, 4096, 256) == ("4096m", "256m")
    assert memory("accel", 12288, 4096, 256) == ("4096m", "256m")
