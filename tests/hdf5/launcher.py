"""Launches the jobs for a script whose arguments are CASE MPIEXEC PROGRAM."""

import subprocess
import sys

case, mpiexec, program = sys.argv[1:]


def launch(ranks: int, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([mpiexec, "-n", str(ranks), program, *arguments],
                          stderr=subprocess.PIPE, text=True, errors="replace", check=False)


def succeed(ranks: int, *arguments: str) -> None:
    job = launch(ranks, *arguments)
    assert job.returncode == 0 and "HDF5-DIAG" not in job.stderr, job.stderr
