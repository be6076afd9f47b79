"""The command line."""

import argparse
import math
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from . import slurm
from .programs import PROGRAMS, Shape, shape_text

MOST_RANKS = 1 << 24
MOST_SIMULATED_RANKS = 4096
MOST_COMPONENTS = 1 << 16
MOST_SITES = (1 << 31) - 1  # along an axis

# What the figures depend on, so what a resumed sweep must not change.
SWEEP_SETTINGS = ("weak", "simulate", "launcher_options", "sbatch_option", "ranks_per_node")
HALO_SETTINGS = ("halo_components", "halo_shape", "no_reorder")
MODEL = {"nodes": 64, "cores": 64, "latency": 1.0, "bandwidth": 25.0, "round_robin": False,
         "iterations": 4, "network_only": False}


def whole(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text.strip()) or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f'"{text}" must be a whole number from 1 to {most}')
        return int(text)
    return parse


def positive(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 1e-3 <= value <= 1e6:
        raise argparse.ArgumentTypeError(f'"{text}" must be a plain number from 0.001 to 1000000')
    return value


def rank_counts(text: str) -> list[int]:
    return sorted({whole(MOST_RANKS)(word) for word in text.split(",")})


def shape(least_axes: int, most_axes: int, example: Shape) -> Callable[[str], Shape]:
    def parse(text: str) -> Shape:
        sizes = tuple(whole(MOST_SITES)(word) for word in text.lower().split("x"))
        if not least_axes <= len(sizes) <= most_axes:
            raise argparse.ArgumentTypeError(f'"{text}" must be like {shape_text(example)}')
        return sizes
    return parse


def program_names(text: str) -> list[str]:
    names = [name.strip() for name in text.lower().split(",")]
    for name in names:
        if name not in PROGRAMS:
            raise argparse.ArgumentTypeError(f'"{name}" is not one of {", ".join(PROGRAMS)}')
    return [name for name in PROGRAMS if name in names]


def words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error} in {text}") from error


def sbatch_option(text: str) -> str:
    if not re.fullmatch(r"--[a-z-]+(=.*)?", text) or not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!r} must be one line, like --partition=short")
    return text


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/scale", allow_abbrev=False,
        description="Times latcomm and plain MPI over rank counts, and writes scaling.csv and "
        "scaling.png into FOLDER. Run it again to resume, or to add rank counts or programs.")
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path)
    add("--ranks", type=rank_counts, metavar="N,N,...",
        help="rank counts (powers of two, up to the cores of this machine or Slurm allocation)")
    add("--programs", type=program_names, default=list(PROGRAMS), metavar="NAME,...",
        help=f"any of {', '.join(PROGRAMS)} (all)")
    add("--weak", action="store_true", help="sizes are of one rank, not of the whole lattice")
    add("--label", help="a title for the plot, and a column of the CSV")
    add("--bin", type=Path, metavar="FOLDER", help="where the programs are (build them)")
    add("--timeout", type=positive, default=1800, metavar="SECONDS", help="of each run (1800)")

    add = parser.add_argument_group("problems").add_argument
    for program in PROGRAMS.values():
        axes = (1, 8) if program.name == "halo" else (len(program.strong_size),) * 2
        add(f"--{program.name}-size", type=shape(*axes, program.strong_size), metavar="SIZE",
            help=f"({shape_text(program.strong_size)}; weak: {shape_text(program.weak_size)})")
    add("--halo-components", type=whole(MOST_COMPONENTS), default=1, metavar="N",
        help="doubles at each site (1)")
    add("--halo-shape", choices=("star", "box"), default="star",
        help="faces only, or with edges and corners (star)")
    add("--no-reorder", action="store_true", help="keep the halo's ranks in launch order")

    add = parser.add_argument_group("launching").add_argument
    add("--launcher", choices=("mpirun", "srun", "sbatch"),
        help="sbatch writes a job script for each rank count (mpirun)")
    add("--launcher-options", type=words, default=[], metavar="WORDS",
        help="for mpirun or srun, as in --launcher-options='--bind-to core'")
    add("--ranks-per-node", type=whole(MOST_RANKS), metavar="N", help="(the launcher's choice)")
    add("--sbatch-option", type=sbatch_option, action="append", default=[], metavar="OPTION",
        help="a line of each job script, as in --sbatch-option=--time=10; may be repeated")
    add("--submit", action="store_true", help="also submit the job scripts")

    add = parser.add_argument_group("simulation").add_argument
    add("--simulate", action="store_true", help="run on SimGrid's model of a cluster")
    add("--nodes", type=whole(MOST_SIMULATED_RANKS), metavar="N", help="(64)")
    add("--cores", type=whole(MOST_SIMULATED_RANKS), metavar="N", help="of each node (64)")
    add("--latency", type=positive, metavar="MICROSECONDS", help="from node to node (1)")
    add("--bandwidth", type=positive, metavar="GB_PER_SECOND", help="of a node, each way (25)")
    add("--round-robin", action="store_true", help="deal ranks out to the nodes in turn")
    add("--iterations", type=whole(1000), metavar="N", help="to time of each method (4)")
    add("--network-only", action="store_true", help="computing takes no time, so times repeat")
    return parser


def usual_rank_counts(options: argparse.Namespace) -> list[int]:
    if options.simulate:
        most = min(options.nodes * options.cores, 64)
    else:
        most = slurm.allocated_ranks(options.ranks_per_node) or len(os.sched_getaffinity(0))
    return [1 << power for power in range(most.bit_length())]


def parse_options() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_args()

    def refuse(names: tuple[str, ...], reason: str) -> None:
        for name in names:
            if getattr(options, name):
                parser.error(f"--{name.replace('_', '-')} {reason}")

    if options.simulate:
        refuse(("launcher", "launcher_options", "ranks_per_node"), "does not go with --simulate")
        vars(options).update({name: getattr(options, name) or MODEL[name] for name in MODEL})
    else:
        refuse(tuple(MODEL), "needs --simulate")
    if options.launcher != "sbatch":
        refuse(("sbatch_option", "submit"), "needs --launcher sbatch")
    elif not options.ranks:
        parser.error("--launcher sbatch needs --ranks")

    options.ranks = options.ranks or usual_rank_counts(options)
    if options.simulate:
        most = min(options.nodes * options.cores, MOST_SIMULATED_RANKS)
        if options.ranks[-1] > most:
            parser.error(f"--ranks has {options.ranks[-1]}, but the most to simulate on "
                         f"{options.nodes} nodes of {options.cores} cores is {most}")
    options.folder = options.folder.resolve()
    return options


def size_of(options: argparse.Namespace, name: str) -> Shape:
    program = PROGRAMS[name]
    given: Shape = getattr(options, f"{name}_size")
    return given or (program.weak_size if options.weak else program.strong_size)


def settings_of(options: argparse.Namespace) -> dict[str, object]:
    names = [*SWEEP_SETTINGS, *MODEL, *(HALO_SETTINGS if "halo" in options.programs else ())]
    settings = {name: getattr(options, name) for name in names}
    settings.update({f"{name}_size": shape_text(size_of(options, name))
                     for name in options.programs})
    return settings
