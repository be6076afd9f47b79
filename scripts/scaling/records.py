"""scaling.csv and the table on the terminal, made afresh from the finished runs."""

import argparse
import csv
import io
import math
from datetime import datetime, timezone
from typing import Any

from . import simulator
from .placement import Placement, read_placement
from .programs import PROGRAMS, shape_text
from .store import Point

CSV_VERSION = 1
COLUMNS = ("version", "label", "program", "scaling", "comm", "ranks", "nodes", "simulated",
           "oversubscribed", "lattice", "grid", "seconds", "speedup", "efficiency", "comm_share",
           "grid_setup_seconds", "plan_setup_seconds", "bytes_per_rank", "mpi_bytes", "machine",
           "mpi", "binding", "date")

Row = dict[str, Any]


def placement_of(options: argparse.Namespace, point: Point) -> Placement:
    if not options.simulate:
        return read_placement(point.text("log"))
    return Placement(nodes=simulator.nodes_used(options, point.ranks),
                     machine=f"simulated: {simulator.describe(options)}",
                     binding="round robin" if options.round_robin else "nodes filled in turn",
                     oversubscribed=False)


def rows_of(options: argparse.Namespace, settings: dict[str, Any], point: Point) -> list[Row]:
    program = PROGRAMS[point.program]
    size = tuple(map(int, settings[f"{point.program}_size"].split("x")))
    lattice = program.lattice(size, options.weak, point.ranks)
    placement = placement_of(options, point)
    finished = datetime.fromtimestamp(point.path("out").stat().st_mtime, timezone.utc)
    common = {**dict.fromkeys(COLUMNS, ""), **vars(placement), "version": CSV_VERSION,
              "label": settings["label"], "program": point.program, "ranks": point.ranks,
              "scaling": "weak" if options.weak else "strong", "simulated": options.simulate,
              "lattice": shape_text(lattice), "sites": math.prod(lattice),
              "mpi": point.text("mpi").strip(), "date": finished.isoformat(timespec="seconds")}
    return [{**common, **row, "seconds": float(row["seconds"])}
            for row in program.read(point.text("out"))]


def base_of(rows: list[Row]) -> Row:
    """The faster method on the fewest ranks, so that a slow start flatters neither."""
    return min(rows, key=lambda row: (row["ranks"], row["seconds"]))


def add_speedups(rows: list[Row]) -> None:
    """In sites a second, which suits strong and weak sweeps alike."""
    for row in rows:
        base = base_of([other for other in rows if other["program"] == row["program"]])
        row["speedup"] = row["sites"] / base["sites"] * base["seconds"] / row["seconds"]
        row["efficiency"] = row["speedup"] * base["ranks"] / row["ranks"]


def cell(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.6g}"
    # A spreadsheet would run the first four as formulas, and many readers skip comments.
    return "'" * str(value).lstrip().startswith(("=", "+", "-", "@", "#")) + str(value)


def csv_text(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *([cell(row[name]) for name in COLUMNS] for row in rows)])
    return text.getvalue()


def table_text(rows: list[Row]) -> str:
    lines = ["program  comm     ranks  nodes  microseconds  speed-up  efficiency"]
    for row in rows:
        notes = [f"{float(row['comm_share']):.0%} communicating"] if row["comm_share"] else []
        if row["bytes_per_rank"]:
            notes.append(f"set-up {1e3 * float(row['grid_setup_seconds']):.2f} + "
                         f"{1e3 * float(row['plan_setup_seconds']):.2f} ms, "
                         f"{float(row['bytes_per_rank']) / 1e6:.2f} MB a rank, "
                         f"{row['mpi_bytes']} bytes by MPI")
        elif row["grid_setup_seconds"]:
            notes.append(f"set-up {1e3 * float(row['grid_setup_seconds']):.3f} ms")
        notes += [mark.upper() for mark in ("simulated", "oversubscribed") if row[mark]]
        lines.append(f"{row['program']:8} {row['comm']:7} {row['ranks']:6} {row['nodes']:6} "
                     f"{1e6 * row['seconds']:13.2f} {row['speedup']:9.2f} "
                     f"{row['efficiency']:11.0%}  {', '.join(notes)}".rstrip())
    return "\n".join(lines)
