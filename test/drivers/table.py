#!/usr/bin/env python3
"""Tries every program on other drivers and compilers, and prints a table in Markdown.

`tools/dev drivers` fetches them and then runs this. A cell stands for both forms of a shape.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import compilers
import runtimes
from rows import Failed, Program, Row

FAILED = "FAILED"

Cells = dict[str, list[Future[str]]]


def choose_rows(part: str, build: Path, nvcc: Path | None) -> list[Row]:
    store = build / "drivers"
    thorough = part == "all" or "KILN_TEST_FULL" in os.environ
    llvm = compilers.llvm_compilers(build, thorough)
    nvidia = compilers.nvidia_compilers(build, nvcc, thorough) if nvcc else []
    if part in ("llvm", "nvidia"):
        return llvm if part == "llvm" else nvidia
    packaged = runtimes.debian_12_runtimes(store, build)
    intel = compilers.intel_compilers(store, build)
    if part == "packaged":
        return packaged + intel
    return [*packaged, *runtimes.other_runtimes(store, build), *intel,
            *compilers.mesa_compilers(store, build), *llvm, *nvidia]


def attempt(title: str, check: Callable[[], str]) -> str:
    start = time.monotonic()
    try:
        text = check()
        print(f"{title}: {text} ({time.monotonic() - start:.0f} s)", file=sys.stderr, flush=True)
        return text
    except Failed as failure:
        print(f"{title}: {FAILED}: {failure}", file=sys.stderr, flush=True)
        return FAILED


def check_program(row: Row, program: Program) -> str:
    row.check(program)
    return row.verb


def start_row(row: Row, folder: Path, pool: ThreadPoolExecutor) -> Cells:
    cells: Cells = {}
    try:
        programs = row.programs(folder)
    except Failed as failure:
        sys.exit(f"{row.name} does not start: {failure}")
    for program in filter(row.takes, programs):
        family = program.family.removeprefix("trace_")
        column = program.shape if family == "post" else f"{family} {program.shape}"
        title = f"{row.name}: {program.family} {program.variant}"
        cells.setdefault(column, []).append(
            pool.submit(attempt, title, partial(check_program, row, program)))
    if isinstance(row, runtimes.Runtime):
        cells["init"] = [pool.submit(attempt, f"{row.name}: init", partial(row.check_init, folder))]
    return cells


def cell_text(checks: list[Future[str]]) -> str:
    texts = [check.result() for check in checks]
    return FAILED if FAILED in texts else next(iter(texts), "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("part", choices=["all", "packaged", "llvm", "nvidia"])
    parser.add_argument("--nvcc", type=Path)
    parser.add_argument("--only", default="", help="a regex for the rows' names")
    arguments = parser.parse_args()
    rows = [row for row in choose_rows(arguments.part, arguments.build.resolve(), arguments.nvcc)
            if re.search(arguments.only, row.name)]
    if not rows:
        parser.error("no row has such a name")

    # Under Meson, other tests have the other cores.
    jobs = 1 if arguments.part in ("llvm", "nvidia") else os.cpu_count()
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, ThreadPoolExecutor(jobs) as pool:
        started = [start_row(row, Path(tempfile.mkdtemp(dir=scratch)), pool) for row in rows]
        named = dict.fromkeys(column for cells in started for column in cells)
        columns = sorted(named, key=lambda column: column == "init")
        table = [[cell_text(cells.get(column, [])) for column in columns] for cells in started]

    print(f"| Driver | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for row, texts in zip(rows, table, strict=True):
        print(f"| {row.name} | {' | '.join(texts)} |")
    if arguments.part in ("all", "packaged") and not runtimes.has_avx512():
        print("\nThis processor lacks AVX-512, so that code was compiled and not run.")
    return 1 if any(FAILED in texts for texts in table) else 0


if __name__ == "__main__":
    sys.exit(main())
