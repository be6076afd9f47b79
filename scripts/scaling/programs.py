"""The programs of a sweep: their arguments at each rank count, and what their output means."""

import csv
import math
from dataclasses import dataclass, field

from . import Failure

Shape = tuple[int, ...]
METHODS = ("latcomm", "mpi")


def shape_text(shape: Shape) -> str:
    return "x".join(map(str, shape))


def balanced_grid(ranks: int, axes: int) -> Shape:
    """Nearly a cube, with the longer sides last."""
    primes, divisor = [], 2
    while ranks > 1:
        while ranks % divisor == 0:
            primes.append(divisor)
            ranks //= divisor
        divisor += 1
    grid = [1] * axes
    for prime in reversed(primes):
        grid = sorted([grid[0] * prime, *grid[1:]])
    return tuple(grid)


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    command: tuple[str, ...]
    strong_size: Shape
    weak_size: Shape
    brief: tuple[str, ...]  # the options for a run of few iterations, but for their number
    columns: dict[str, str] = field(hash=False)  # of the sweep's CSV, by the program's names
    cubic: bool = False

    def lattice(self, size: Shape, weak: bool, ranks: int) -> Shape:
        if self.cubic:
            return (round(size[0] * ranks ** (1 / 3)) if weak else size[0],) * 3
        grid = balanced_grid(ranks if weak else 1, len(size))
        return tuple(sites * cuts for sites, cuts in zip(size, grid))

    def arguments(self, size: Shape, weak: bool, ranks: int) -> list[str]:
        lattice = self.lattice(size, weak, ranks)
        words = [*self.command[1:], "--size", shape_text(lattice[:1] if self.cubic else lattice)]
        if weak and not self.cubic:
            words += ["--ranks", shape_text(balanced_grid(ranks, len(size)))]
        return words

    def read(self, output: str) -> list[dict[str, str]]:
        """A row for each method. Programs print them only after checking their results."""
        lines = output.splitlines()
        header = next((i for i, line in enumerate(lines)
                       if self.columns.keys() <= set(line.split(","))), len(lines))
        rows = [{ours: row[theirs] for theirs, ours in self.columns.items()}
                for row in csv.DictReader(lines[header:])]
        rows = [row for row in rows if row["comm"] in METHODS and None not in row.values()]
        try:
            if tuple(row["comm"] for row in rows) == METHODS and all(
                    0 < float(row["seconds"]) < math.inf for row in rows):
                return rows
        except ValueError:
            pass
        raise Failure("its output does not hold a time for each of latcomm and mpi")


HALO_COLUMNS = ("comm", "grid", "seconds", "grid_setup_seconds", "plan_setup_seconds",
                "bytes_per_rank", "mpi_bytes")

PROGRAMS = {program.name: program for program in (
    Program("halo", "Halo exchange", ("latbench", "scale"),
            strong_size=(128, 128, 128), weak_size=(32, 32, 32), brief=("--iterations",),
            columns={name: name for name in HALO_COLUMNS}),
    Program("latqcd", "latqcd solver iteration", ("latqcd", "dslash", "--csv"),
            strong_size=(16, 16, 16, 16), weak_size=(4, 4, 4, 4),
            brief=("--rounds", "1", "--iterations"),
            columns={"comm": "comm", "grid": "grid", "solver_seconds": "seconds",
                     "solver_comm_share": "comm_share"}),
    Program("latflow", "latflow time step", ("latflow", "time", "--csv"),
            strong_size=(64,), weak_size=(16,), brief=("--rounds", "1", "--steps"),
            columns={"comm": "comm", "seconds_per_step": "seconds", "comm_share": "comm_share"},
            cubic=True),
)}
