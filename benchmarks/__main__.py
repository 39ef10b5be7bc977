"""Measure Wayside beside its peers, one system at a time, on the same simulated reads."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.options import BenchmarkError, Options
from benchmarks.steps import SOLO_STEPS, SYSTEMS, run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--reads", type=int, default=20_000_000, help="reads that each compared system loads")
    add("--scale-reads", type=int, default=120_000_000, help="reads in the scale step")
    add("--seconds", type=float, default=8, help="time given to each search and each HTTP load")
    add(
        "--work",
        type=Path,
        default=Path("/var/tmp/wayside-benchmarks"),
        help="folder for data and results, on a real disk; under root, other users must reach it",
    )
    add(
        "--only",
        nargs="*",
        choices=[*SYSTEMS, *SOLO_STEPS],
        default=[*SYSTEMS, "ingest"],
        help="steps to run; name none to print the saved results",
    )
    add("--reuse", action="store_true", help="search the stores that an earlier run loaded")
    add("--solr", default=os.environ.get("SOLR", "solr"), help="Solr's bin/solr, or set SOLR")
    return parser


def main() -> None:
    """A missed target is reported; only a failure or a wrong answer gives a non-zero exit."""
    arguments = vars(_parser().parse_args())
    try:
        print(run(arguments.pop("only"), Options(**arguments)))
    except BenchmarkError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
