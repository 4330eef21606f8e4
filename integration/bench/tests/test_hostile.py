from bench import hostile
from bench.dataset import Dataset
from bench.results import Outcome, Results, Run


def test_the_scale_multiplies_rows_and_lists_are_spelled_out():
    small, large = hostile.queries(1), hostile.queries(10)
    assert len(small) >= 40
    assert "range(0, 1000, 1, 2)" in small["explode_sequence"]
    assert "range(0, 10000, 1, 2)" in large["explode_sequence"]
    assert small["case_of_300_branches"].count("WHEN") == 300


def faults(seconds, peak_mib):
    accel = Outcome(seconds, checked=True, nodes=["AccelSort"], sidecar_peak_bytes=peak_mib << 20)
    runs = {
        "spark": Run({}, {"q": Outcome(10.0)}),
        "accel": Run({"spark.memory.offHeap.size": "413m"}, {"q": accel}),
    }
    return Results("hostile", Dataset("hostile", 1), {"q": "digest"}, runs).faults()


def test_time_and_memory_past_the_limits_are_faults():
    assert faults(12.4, 669) == []
    assert faults(12.6, 669) == ["accel took 12.60 s at q; the limit is 12.50 s"]
    assert faults(1.0, 670) == ["accel's sidecar took 670 MiB at q; the limit is 669 MiB"]
