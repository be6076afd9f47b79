"""A sweep from end to end: run what is missing, then report all that is there."""

import argparse
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import Failure, launch, records
from .options import parse_options, settings_of
from .plot import write_plot
from .programs import PROGRAMS
from .simulator import simulated_command
from .store import Point, finished_points, open_sweep, replace_file

INTERRUPTED = 130


def complain(text: str) -> None:
    print(f"scripts/scale: {text}", file=sys.stderr)


def prepare(options: argparse.Namespace, folder: Path, point: Point) -> Path:
    """Notes the MPI of the point's program, and gives the program."""
    program = folder / PROGRAMS[point.program].command[0]
    asking = ["smpirun", "-version"] if options.simulate else [str(program), "--mpi-version"]
    point.path("out").unlink(missing_ok=True)
    replace_file(point.path("mpi"), launch.call(asking))
    return program


def run_points(options: argparse.Namespace, folder: Path, points: list[Point]) -> bool:
    """One failure, such as too many ranks for a lattice, does not stop the others."""
    all_ran = True
    for point in points:
        print(f"{'Simulating' if options.simulate else 'Running'} {point}", flush=True)
        program = prepare(options, folder, point)
        try:
            if options.simulate:
                with tempfile.TemporaryDirectory() as scratch:
                    command = simulated_command(options, program, point, Path(scratch))
                    launch.run(point, command, Path(scratch), options.timeout)
            else:
                command = launch.real_command(options, program, point)
                launch.run(point, command, Path.cwd(), options.timeout)
        except Failure as failure:
            complain(f"{point} failed: {failure}\n  See {point.path('log')}")
            all_ran = False
    return all_ran


def write_jobs(options: argparse.Namespace, folder: Path, points: list[Point],
               revision: int) -> None:
    for ranks in sorted({point.ranks for point in points}):
        commands = {point: launch.real_command(options, prepare(options, folder, point), point)
                    for point in points if point.ranks == ranks}
        job = launch.write_job(options, commands, ranks, revision)
        if options.submit:
            print(launch.call(["sbatch", job.name], job.parent), end="")
        else:
            print(shlex.join(["sbatch", str(job)]))
    print("When the jobs have run, repeat this command without --submit for the CSV and the plot.")


def report(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    rows = [row for point in finished_points(options.folder)
            for row in records.rows_of(options, settings, point)]
    if not rows:
        return
    records.add_speedups(rows)
    replace_file(options.folder / "scaling.csv", records.csv_text(rows))
    print(f"\n{records.table_text(rows)}\n\nWrote {options.folder / 'scaling.csv'}", flush=True)
    launch.set_up("plot")
    write_plot(rows, options.folder / "scaling.png")
    print(f"Wrote {options.folder / 'scaling.png'}")


def sweep(options: argparse.Namespace) -> int:
    settings = open_sweep(options.folder, settings_of(options), options.label)
    points = [Point(options.folder, name, ranks)
              for ranks in options.ranks for name in options.programs]
    missing = [point for point in points if not point.is_done()]
    status = 0
    try:
        if missing and options.launcher == "sbatch":
            write_jobs(options, launch.find_programs(options), missing, settings["revision"])
        elif missing and not run_points(options, launch.find_programs(options), missing):
            status = 1
    except KeyboardInterrupt:
        complain("interrupted; the same command resumes the sweep")
        status = INTERRUPTED
    report(options, settings)
    return status


def main() -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, signal.default_int_handler)
    try:
        return sweep(parse_options())
    except (Failure, OSError) as failure:
        complain(str(failure))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
