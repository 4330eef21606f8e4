"""Shows results: a line per query as it ends, then a table and a chart."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bench import engines
from bench.results import Outcome, Results

MIB = 1 << 20
QUERIES_IN_A_ROW = 26
COLOURS = {
    "spark": "#6b6b6b",
    "spark-tuned": "#b3b3b3",
    "accel": "#d55e00",
    "comet": "#0072b2",
    "comet-tuned": "#56b4e9",
    "sail": "#cc79a7",
    "duckdb": "#009e73",
}


def describe(engine: str, outcome: Outcome) -> str:
    """Returns a one-line summary of a query's time, its answer and how much of it was native."""
    if outcome.seconds is None:
        return f"FAILED: {outcome.error}"
    parts = [f"{outcome.seconds:.2f} s"]
    if outcome.first_error:
        parts.append(f"by sort-merge join, after the hash join failed: {outcome.first_error}")
    if outcome.difference:
        parts.append(f"WRONG: {outcome.difference}")
    elif outcome.checked or engines.family(engine) != engines.REFERENCE:
        parts.append("answer agrees" if outcome.checked else "answer not checked")
    if prefix := engines.node_prefix(engine):
        left = outcome.left_to_spark(prefix)
        parts.append(f"left to Spark: {', '.join(left)}" if left else "fully native")
    if outcome.sidecar_peak_bytes:
        parts.append(f"sidecar peak {outcome.sidecar_peak_bytes // MIB} MiB")
    return "; ".join(parts)


def table(results: Results) -> str:
    """Returns the times in seconds as a Markdown table, with totals, followed by notes."""
    names = _engines(results)
    rows = [["query", *(name + " (reused)" * results.runs[name].reused for name in names)]]
    for query in results.queries:
        rows.append([query, *(_cell(results.outcome(name, query)) for name in names)])
    if "accel" in names:
        rows[0] += ["accel native", "sidecar MiB"]
        for row, query in zip(rows[1:], results.queries, strict=True):
            row += _accel_cells(results.outcome("accel", query))
    totals = [_totals(results, name) for name in names]
    rows += [[label, *(column[label] for column in totals)] for label in totals[0]]

    rows = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in rows
    ]
    return "\n".join([f"{_title(results)}, in seconds", "", *lines, "", *_notes(results)])


def chart(results: Results, path: Path) -> None:
    """Draws each query's times as a group of bars. A failure or wrong answer gets no bar."""
    names, queries = _engines(results), list(results.queries)
    rows = math.ceil(len(queries) / QUERIES_IN_A_ROW)
    columns = math.ceil(len(queries) / rows)
    size = max(7, columns * (len(names) + 3) / 16), 1.5 + 2.5 * rows
    figure = Figure(figsize=size, layout="constrained")
    for row in range(rows):
        axes = figure.add_subplot(rows, 1, row + 1)
        _draw_row(axes, results, queries[row * columns :][:columns])
        axes.set_xlim(-0.6, columns - 0.4)
    keys = [Patch(color=COLOURS[name], label=_label(results, name)) for name in names]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(_title(results))
    figure.supylabel("seconds (lower is better)")
    figure.savefig(path, dpi=120)


def _draw_row(axes: Axes, results: Results, queries: list[str]) -> None:
    names = _engines(results)
    width = 0.8 / len(names)
    for index, name in enumerate(names):
        times = _times(results, name)
        shown = [query for query in queries if query in times]
        offset = (index - (len(names) - 1) / 2) * width
        positions = [queries.index(query) + offset for query in shown]
        axes.bar(positions, [times[query] for query in shown], width, color=COLOURS[name])
    axes.set_xticks(range(len(queries)), queries)
    axes.spines[["top", "right"]].set_visible(False)


def _label(results: Results, engine: str) -> str:
    times, asked = _times(results, engine), len(results.queries)
    label = f"{engine}: {sum(times.values()):.1f} s"
    return label if len(times) == asked else f"{label} for {len(times)} of {asked}"


def _engines(results: Results) -> list[str]:
    return [name for name in engines.NAMES if name in results.runs]


def _title(results: Results) -> str:
    layout = ", partitioned" if results.dataset.partitioned else ""
    return f"{results.suite} at scale {results.dataset.scale:g}{layout}"


def _times(results: Results, engine: str) -> dict[str, float]:
    outcomes = results.runs[engine].outcomes if engine in results.runs else {}
    return {name: o.valid_seconds for name, o in outcomes.items() if o.valid_seconds is not None}


def _cell(outcome: Outcome | None) -> str:
    if outcome is None:
        return "-"
    if outcome.seconds is None:
        return "FAILED"
    return "WRONG " * bool(outcome.difference) + f"{outcome.seconds:.2f}"


def _accel_cells(outcome: Outcome | None) -> list[str]:
    if outcome is None or outcome.error:
        return ["-", "-"]
    native = "partly" if outcome.left_to_spark("Accel") else "fully"
    peak = outcome.sidecar_peak_bytes
    return [native if outcome.ran_on("Accel") else "no", str(peak // MIB) if peak else "-"]


def _totals(results: Results, engine: str) -> dict[str, str]:
    times, spark = _times(results, engine), _times(results, results.reference)
    both = [query for query in times if query in spark]
    speed_up = both and sum(spark[q] for q in both) / sum(times[q] for q in both)
    shuffled = [o.shuffle_bytes for o in results.runs[engine].outcomes.values() if o.shuffle_bytes]
    return {
        "total": f"{sum(times.values()):.2f}",
        "queries counted": f"{len(times)}/{len(results.queries)}",
        f"speed-up on {results.reference}": f"{speed_up:.2f}x" if speed_up else "-",
        "shuffled MiB": str(sum(shuffled) // MIB) if shuffled else "-",
    }


def _notes(results: Results) -> list[str]:
    notes = []
    for name in _engines(results):
        outcomes, prefix = results.runs[name].outcomes, engines.node_prefix(name)
        if name != results.reference:
            agree = sum(o.checked and not o.difference for o in outcomes.values())
            note = f"{name}: {agree} of {len(results.queries)} answers agree with Spark's"
            if unchecked := sum(not o.checked and not o.error for o in outcomes.values()):
                note += f", {unchecked} not checked"
            if prefix:
                native = [
                    o.ran_on(prefix) and not o.left_to_spark(prefix) for o in outcomes.values()
                ]
                note += f"; {sum(native)} fully native"
            notes.append(note)
        notes += [
            f"{name} {query}: {describe(name, outcome)}"
            for query, outcome in outcomes.items()
            if outcome.error or outcome.difference or outcome.first_error
        ]
    return notes
