"""Where the ranks of a run really were. Each says so on its standard error, just before it becomes
the program, so this holds for any launcher and any options."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

# Virtual hosts and containers differ in name, but share a kernel and its cores.
REPORT = r'''echo "placed $(uname -n) $(cat /proc/sys/kernel/random/boot_id)" \
  "$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)" \
  "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)" >&2
exec "$@"'''
REPORTING = ["sh", "-c", REPORT, "rank"]
REPORTED = re.compile(r"placed (\S+) (\S+) ([0-9][0-9,-]*) (.*)")


@dataclass(frozen=True)
class Placement:
    nodes: int
    machine: str
    binding: str
    oversubscribed: bool


def cpus_in(listed: str) -> frozenset[int]:
    spans = (span.split("-") for span in listed.split(","))
    return frozenset(cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1))


def is_crowded(sets: Counter[frozenset[int]]) -> bool:
    """Whether some set of CPUs has to hold more ranks than it has CPUs."""
    return any(sum(ranks for inner, ranks in sets.items() if inner <= outer) > len(outer)
               for outer in [*sets, frozenset[int]().union(*sets)])


def read_placement(log: str) -> Placement:
    reports = REPORTED.findall(log)
    if not reports:
        return Placement(0, "unknown", "unknown", False)
    kernels: dict[str, Counter[frozenset[int]]] = defaultdict(Counter)
    for _, kernel, listed, _ in reports:
        kernels[kernel][cpus_in(listed)] += 1
    widths = sorted({len(cpus) for sets in kernels.values() for cpus in sets})
    width = f"{widths[0]} to {widths[-1]}" if len(widths) > 1 else str(widths[0])
    hosts = sorted({host for host, *_ in reports})
    processors = " and ".join(sorted({model or "unknown CPU" for *_, model in reports}))
    others = f" and {len(hosts) - 1} more" if len(hosts) > 1 else ""
    return Placement(nodes=len(hosts), machine=f"{hosts[0]}{others}: {processors}",
                     binding=f"{width} CPU{'s' * (widths[-1] > 1)} a rank",
                     oversubscribed=any(map(is_crowded, kernels.values())))
