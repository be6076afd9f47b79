"""Building the programs, and running them at once or from Slurm job scripts."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from . import PROJECT, Failure, slurm
from .options import size_of
from .placement import REPORTED, REPORTING
from .programs import PROGRAMS
from .store import Point, replace_file


def call(command: list[str], folder: Path = PROJECT) -> str:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, errors="replace")
    if done.returncode:
        print(done.stdout, end="", file=sys.stderr)
        raise Failure(f"{shlex.join(command)} failed with status {done.returncode}")
    return done.stdout


def set_up(*purposes: str) -> None:
    print(call([str(PROJECT / "scripts/setup"), *purposes]), end="")


def find_programs(options: argparse.Namespace) -> Path:
    """The folder that holds them, built if the user names none."""
    names = [PROGRAMS[name].command[0] for name in options.programs]
    preset = "simgrid" if options.simulate else "default"
    folder: Path = options.bin.resolve() if options.bin else PROJECT / "build" / preset / "bin"
    if not options.bin:
        set_up("build", *["simulate"] * options.simulate)
        print("Building...", flush=True)
        call(["cmake", "--preset", preset])
        call(["cmake", "--build", "--preset", preset, "--target", *names])
    for name in names:
        if not (folder / name).is_file():
            raise Failure(f"there is no {name} in {folder}")
    return folder


def program_arguments(options: argparse.Namespace, point: Point) -> list[str]:
    program = PROGRAMS[point.program]
    words = program.arguments(size_of(options, point.program), options.weak, point.ranks)
    if point.program == "halo":
        words += ["--components", str(options.halo_components), "--shape", options.halo_shape]
        words += [] if options.no_reorder else ["--reorder"]
    return words


def launcher_words(options: argparse.Namespace, point: Point) -> list[str]:
    per_node, given = options.ranks_per_node, options.launcher_options
    if options.launcher in ("srun", "sbatch"):
        return ["srun", f"--ntasks={point.ranks}", *slurm.node_options(per_node, point.ranks),
                *slurm.plugin_options(point.text("mpi"), given), *given]
    mapping = ["--map-by", f"ppr:{per_node}:node"] if per_node else []
    return ["mpirun", "-n", str(point.ranks), *mapping, *given]


def real_command(options: argparse.Namespace, program: Path, point: Point) -> list[str]:
    return [*launcher_words(options, point), *REPORTING, str(program),
            *program_arguments(options, point)]


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Gently first, so that the launcher ends its ranks."""
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def run(point: Point, command: list[str], folder: Path, timeout: float) -> None:
    # Open MPI's permissions. Oversubscribed points are found and marked.
    environment = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_rmaps_base_oversubscribe": "1",
                   "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", **os.environ}
    with point.path("part").open("wb") as output, point.path("log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=log, preexec_fn=os.setpgrp)
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise Failure(f"it took longer than --timeout, {timeout:g} s") from None
        finally:
            stop(process)
    if status:
        said = [line for line in point.text("log").splitlines() if not REPORTED.search(line)]
        raise Failure("\n  ".join([f"it ended with status {status}", *said[:6]]))
    PROGRAMS[point.program].read(point.text("part"))  # a simulated deadlock exits with 0
    point.path("part").replace(point.path("out"))


def write_job(options: argparse.Namespace, commands: dict[Point, list[str]], ranks: int,
              revision: int) -> Path:
    """Users' paths appear only as quoted words of commands, and labels not at all."""
    asked = [f"--job-name=latcomm-scale-{ranks}", f"--ntasks={ranks}", "--exclusive",
             *slurm.node_options(options.ranks_per_node, ranks), *options.sbatch_option]
    lines = ["#!/bin/sh", *map(slurm.directive, asked), "",
             "status=0", f"cd {shlex.quote(str(options.folder / 'runs'))} || exit", "",
             "is_current() {",
             f"""  grep -Eq '^ "revision": {revision},?$' ../sweep.json && return""",
             """  echo "The sweep's options have changed since this job was written." >&2""",
             "  exit 1", "}"]
    for point, command in commands.items():
        out, log = point.path("out").name, point.path("log").name
        part = f'"{point.path("part").name}$SLURM_JOB_ID"'
        lines += ["", f"if is_current && [ ! -e {out} ]; then",
                  f"  {shlex.join(command)} >{part} 2>{log} &&",
                  f"    is_current && mv {part} {out} || status=1", "fi"]
    path: Path = options.folder / "jobs" / f"{ranks}.sh"
    path.parent.mkdir(exist_ok=True)
    replace_file(path, "\n".join([*lines, "exit $status", ""]))
    return path
