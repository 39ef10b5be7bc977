"""The steps of a run, one at a time."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from benchmarks import dataset, report, results, searches
from benchmarks.clickhouse import ClickHouse
from benchmarks.comparison import System, compare
from benchmarks.ingest import measure_ingest
from benchmarks.options import Options, note
from benchmarks.postgres import Postgres
from benchmarks.product import Wayside
from benchmarks.results import IngestResult, ScaleResult, SystemResult
from benchmarks.scale import measure_scale
from benchmarks.solr import Solr

SYSTEMS: dict[str, Callable[[Path, Options], System]] = {
    "wayside": lambda folder, _: Wayside(folder),
    "clickhouse": lambda folder, _: ClickHouse(folder),
    "postgres": lambda folder, _: Postgres(folder),
    "solr": lambda folder, options: Solr(folder, options.solr, "bare"),
    "solr-keyed": lambda folder, options: Solr(folder, options.solr, "keyed"),
}
SOLO_STEPS: dict[str, Callable[[Options], Struct]] = {
    "ingest": measure_ingest,
    "scale": measure_scale,
}


def run(steps: list[str], options: Options) -> str:
    """Run steps, and report on them together with those saved by earlier runs."""
    options.folder.mkdir(parents=True, exist_ok=True)
    note(f"Data, logs and results are in {options.folder}")
    systems = {
        step: SYSTEMS[step](options.folder / step, options) for step in steps if step in SYSTEMS
    }
    for step in steps:
        note(f"Step {step}")
        results.forget(options.folder, step)
        if step in systems:
            results.save(
                options.folder, step, compare(systems[step], options.folder / step, options)
            )
        else:
            results.save(options.folder, step, SOLO_STEPS[step](options))
    return _checked_report(options) + _provenance(steps, options.folder)


def _checked_report(options: Options) -> str:
    found = {step: results.saved(options.folder, step, SystemResult) for step in SYSTEMS}
    systems = {step: result for step, result in found.items() if result}
    scale = results.saved(options.folder, "scale", ScaleResult)
    text = report.render(systems, scale, results.saved(options.folder, "ingest", IngestResult))
    if len(systems) < 2:
        return text
    arguments = searches.draw_arguments(dataset.prepare(options.folder, options.reads).sample)
    searches.check_agreement({step: each.searches for step, each in systems.items()}, arguments)
    return f"{text}\n\nAll {len(systems)} systems gave the same answers."


def _provenance(steps: list[str], folder: Path) -> str:
    others = [step for step in (*SYSTEMS, *SOLO_STEPS) if step not in steps]
    earlier = [step for step in others if results.path(folder, step).exists()]
    return f"\n\nMeasured in an earlier run: {', '.join(earlier)}." if earlier else ""
