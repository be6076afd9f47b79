"""scaling.png, by gnuplot: a row of four panels for each program."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from . import Failure
from .programs import METHODS, PROGRAMS
from .records import Row, base_of

STYLES = {"latcomm": ("latcomm", "#0072b2", 7), "mpi": ("plain MPI", "#d55e00", 5)}
LINEAR = "unset logscale y; set yrange [0:*]"
LOGARITHMIC = "set logscale y; set yrange [*:*]"


@dataclass(frozen=True)
class Panel:
    title: str
    axis: str
    value: Callable[[Row], Optional[float]]
    ideal: Optional[Callable[[Row, Row], float]] = None  # of a row, given the base


def scaled(column: str, factor: float) -> Callable[[Row], Optional[float]]:
    return lambda row: None if row[column] == "" else factor * float(row[column])


def ideal_microseconds(row: Row, base: Row) -> float:
    work = row["sites"] / row["ranks"] / (base["sites"] / base["ranks"])
    return float(1e6 * base["seconds"] * work)


def panels_of(program: str, weak: bool) -> list[Panel]:
    # A halo exchange is all communication.
    last = (Panel("Sent by MPI in one exchange, kB", LINEAR, scaled("mpi_bytes", 1e-3))
            if program == "halo" else
            Panel("Communicating, %", "unset logscale y; set yrange [0:100]",
                  scaled("comm_share", 100)))
    return [Panel(f"{PROGRAMS[program].title}, microseconds", LINEAR if weak else LOGARITHMIC,
                  scaled("seconds", 1e6), ideal_microseconds),
            Panel("Speed-up", LOGARITHMIC, scaled("speedup", 1),
                  lambda row, base: float(row["ranks"] / base["ranks"])),
            Panel("Efficiency, %", "unset logscale y; set yrange [0:110<*]",
                  scaled("efficiency", 100), lambda row, base: 100), last]


def quoted(text: str) -> str:
    """Octal escapes leave gnuplot nothing to interpret: no quote, backquote or macro."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return '"' + "".join(f"\\{byte:03o}" for byte in line.encode()) + '"'


def panel_script(panel: Panel, rows: list[Row], with_key: bool) -> list[str]:
    curves: list[tuple[str, list[tuple[int, Optional[float]]]]] = []
    ours = [row for row in rows if row["comm"] == METHODS[0]]
    if panel.ideal:
        curves.append(("with lines dt 2 lc rgb '#808080' title 'ideal'",
                       [(row["ranks"], panel.ideal(row, base_of(rows))) for row in ours]))
    for method, (name, colour, point) in STYLES.items():
        curves.append((f"with linespoints lw 2 pt {point} lc rgb '{colour}' title '{name}'",
                       [(row["ranks"], panel.value(row)) for row in rows if row["comm"] == method]))
    curves.append(("with points pt 2 ps 2.5 lc rgb 'black' title 'oversubscribed'",
                   [(row["ranks"], panel.value(row)) for row in rows if row["oversubscribed"]]))
    curves = [curve for curve in curves if any(y is not None for _, y in curve[1])]

    counts = [row["ranks"] for row in ours]
    tics = ", ".join(map(str, counts[::-(-len(counts) // 7)]))
    mark = " (simulated)" if rows[0]["simulated"] else ""
    lines = [f"set title {quoted(panel.title)}", f"set xlabel 'Ranks{mark}'", panel.axis,
             f"set xrange [{counts[0] / 1.3}:{counts[-1] * 1.3}]", f"set xtics ({tics})",
             "set key top left reverse Left" if with_key else "unset key",
             "plot " + ", ".join(f"'-' {style}" for style, _ in curves)]
    for _, points in curves:
        lines += [*(f"{x} {y}" for x, y in points if y is not None), "e"]
    return lines


def write_plot(rows: list[Row], path: Path) -> None:
    programs = list(dict.fromkeys(row["program"] for row in rows))
    last = max(rows, key=lambda row: int(row["ranks"]))
    lattices = {row["program"]: row for row in reversed(rows)}
    sizes = ", ".join(f"{name} {lattices[name]['lattice']}" for name in programs)
    weak = last["scaling"] == "weak"
    heading = [last["label"],
               f"{'SIMULATED ' * last['simulated']}{last['scaling']} scaling{' from' * weak}"
               f"{':' * (not weak)} {sizes}", f"{last['machine']}; {last['mpi']}"]
    title = '."\\n".'.join(quoted(line) for line in heading if line)
    lines = ["set encoding utf8",
             f"set terminal pngcairo noenhanced size 1400,{80 + 300 * len(programs)} font ',10'",
             "set logscale x 2; set grid lc rgb '#c0c0c0'",
             f"set multiplot layout {len(programs)},4 title {title} font ',12' noenhanced"]
    for program in programs:
        for panel in panels_of(program, weak):
            lines += panel_script(panel, [row for row in rows if row["program"] == program],
                                  with_key=panel.title == "Speed-up")
    done = subprocess.run(["gnuplot", "--default-settings"], capture_output=True,
                          input="\n".join([*lines, "unset multiplot", ""]).encode())
    if done.returncode:
        raise Failure(f"gnuplot failed: {done.stderr.decode(errors='replace').strip()}")
    path.write_bytes(done.stdout)
