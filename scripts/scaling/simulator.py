"""SimGrid's model of a cluster: nodes of equal cores, each with a link to one ideal switch."""

import argparse
from pathlib import Path

from .launch import program_arguments
from .programs import PROGRAMS
from .store import Point

# MPI between the cores of one node, which all share the bandwidth.
NODE_LATENCY, NODE_BANDWIDTH = "0.3us", "100GBps"

SETTINGS = {
    "smpi/host-speed": "10Gf",  # as the nodes', so that computing takes as long as it does here
    "network/model": "CM02",  # the links as given, without factors fitted to Ethernet
    "network/crosstraffic": "0",
    "network/TCP-gamma": "1e15",
    "smpi/send-is-detached-thresh": "0",  # a large detached send would complete too early
    "smpi/iprobe": "0",  # the library's waits sleep instead
    "smpi/test": "0",
    # The defaults send to every rank from one, as no real MPI does.
    "smpi/allreduce": "redbcast",
    "smpi/reduce": "binomial",
    "smpi/bcast": "binomial_tree",
    "smpi/barrier": "ompi_bruck",
    "smpi/gather": "ompi_binomial",
    "smpi/allgather": "bruck",
    "smpi/alltoall": "bruck",
    "contexts/stack-size": "1024",
}


def describe(options: argparse.Namespace) -> str:
    return (f"{options.nodes} nodes of {options.cores} cores, {options.latency:g} us, "
            f"{options.bandwidth:g} GB/s{', network only' * options.network_only}")


def nodes_used(options: argparse.Namespace, ranks: int) -> int:
    return int(-(-ranks // options.cores))


def platform(options: argparse.Namespace, nodes: int) -> str:
    """Not a <cluster>, whose links within a node cost the square of their messages to simulate."""
    hosts = "".join(f"""
    <host id="node{n}" speed="10Gf" core="{options.cores}"/>
    <link id="inside{n}" bandwidth="{NODE_BANDWIDTH}" latency="{NODE_LATENCY}"/>
    <link id="cable{n}" bandwidth="{options.bandwidth}GBps" latency="{options.latency / 2}us"
          sharing_policy="SPLITDUPLEX"/>
    <host_link id="node{n}" up="cable{n}_UP" down="cable{n}_DOWN"/>""" for n in range(nodes))
    routes = "".join(f"""
    <route src="node{n}" dst="node{n}" symmetrical="NO"><link_ctn id="inside{n}"/></route>"""
                     for n in range(nodes))
    return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="cluster" routing="Cluster">{hosts}{routes}
  </zone>
</platform>
"""


def simulated_command(options: argparse.Namespace, program: Path, point: Point,
                      scratch: Path) -> list[str]:
    """To be run in `scratch`: smpirun splits paths at blanks, so it sees only fixed names."""
    nodes = nodes_used(options, point.ranks)
    (scratch / "cluster.xml").write_text(platform(options, nodes))
    (scratch / "hosts").write_text("".join(
        f"node{rank % nodes if options.round_robin else rank // options.cores}\n"
        for rank in range(point.ranks)))
    (scratch / program.name).symlink_to(program)
    return ["env", "TMPDIR=.", "smpirun", "-np", str(point.ranks), "-platform", "cluster.xml",
            "-hostfile", "hosts", "-quiet", "--log=root.thres:warning",
            *(f"--cfg={name}:{value}" for name, value in SETTINGS.items()),
            f"--cfg=smpi/simulate-computation:{'no' if options.network_only else 'yes'}",
            f"./{program.name}", *program_arguments(options, point), *PROGRAMS[point.program].brief,
            str(options.iterations)]
