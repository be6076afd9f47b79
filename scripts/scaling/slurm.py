"""What a sweep asks of Slurm, and how it words its requests."""

import os
import re
import shlex
import shutil
import subprocess
from functools import cache
from typing import Optional

# By the start of an MPI's name: the plugin through which srun tells its ranks of each other.
PLUGINS = {"Open MPI": "pmix", "MPICH": "pmi2"}

# The options of sbatch that decide when a job runs and who hears of it, but not how fast it runs.
CLERICAL = re.compile(r"--(time|time-min|begin|deadline|dependency|nice|qos|account|reservation|mem"
                      r"|mem-per-cpu|job-name|comment|output|error|mail-type|mail-user)(=|$)")


def allocated_ranks(per_node: Optional[int]) -> int:
    """0 outside an allocation. Slurm sets SLURM_NTASKS only if a number of tasks was asked for."""
    groups = re.findall(r"([0-9]+)(?:\(x([0-9]+)\))?", os.environ.get("SLURM_TASKS_PER_NODE", ""))
    return sum(min(int(tasks), per_node or int(tasks)) * int(nodes or 1) for tasks, nodes in groups)


@cache
def site_names_plugin() -> bool:
    if not shutil.which("scontrol"):  # job scripts may be written away from the cluster
        return False
    shown = subprocess.run(["scontrol", "show", "config"], stdout=subprocess.PIPE, errors="replace")
    return bool(re.search(r"^MpiDefault *= (?!none|\(null\))", shown.stdout, re.MULTILINE))


def plugin_options(mpi: str, given: list[str]) -> list[str]:
    """Without a plugin, Open MPI fails to start, and each rank of MPICH is a job of its own."""
    if any(word.partition("=")[0] == "--mpi" for word in given):
        return []
    if "SLURM_MPI_TYPE" in os.environ or site_names_plugin():
        return []
    return [f"--mpi={plugin}" for name, plugin in PLUGINS.items() if mpi.startswith(name)]


def node_options(per_node: Optional[int], ranks: int) -> list[str]:
    if not per_node:
        return []
    return [f"--nodes={-(-ranks // per_node)}", f"--ntasks-per-node={min(per_node, ranks)}"]


def directive(option: str) -> str:
    """sbatch splits these lines at blanks, ends them at #, and knows quotes and backslashes."""
    name, equals, value = option.partition("=")
    if value != shlex.quote(value) and equals:
        value = '"' + re.sub(r"""([\\"'#])""", r"\\\1", value) + '"'
    return f"#SBATCH {name}{equals}{value}"
