"""A sweep's folder. Each finished run is a file of its own, so that jobs need no lock, and an
interruption loses only the run under way."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import Failure, slurm
from .programs import PROGRAMS

SETTINGS_VERSION = 1


def replace_file(path: Path, text: str) -> None:
    draft = path.with_name(path.name + ".part")
    draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    draft.replace(path)


@dataclass(frozen=True)
class Point:
    folder: Path
    program: str
    ranks: int

    def __str__(self) -> str:
        return f"{self.program} on {self.ranks} rank{'s' * (self.ranks > 1)}"

    def path(self, suffix: str) -> Path:
        return self.folder / "runs" / f"{self.program}-{self.ranks}.{suffix}"

    def text(self, suffix: str) -> str:
        return self.path(suffix).read_text(encoding="utf-8", errors="replace")

    def is_done(self) -> bool:
        try:
            return bool(PROGRAMS[self.program].read(self.text("out")))
        except (FileNotFoundError, Failure):
            return False


def finished_points(folder: Path) -> list[Point]:
    names = (re.fullmatch(r"(\w+)-([1-9][0-9]*)\.out", path.name)
             for path in (folder / "runs").iterdir())
    points = [Point(folder, name[1], int(name[2])) for name in names
              if name and name[1] in PROGRAMS]
    return sorted((point for point in points if point.is_done()),
                  key=lambda point: (list(PROGRAMS).index(point.program), point.ranks))


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise Failure(f"{path} is damaged: {error}") from error
    if not isinstance(settings, dict) or settings.get("version") != SETTINGS_VERSION:
        raise Failure(f"{path} is not of version {SETTINGS_VERSION}")
    return settings


def timed_part(name: str, value: Any) -> Any:
    """What the figures depend on, of a setting's value."""
    if name == "sbatch_option":
        return [option for option in value if not slurm.CLERICAL.match(option)]
    return value


def open_sweep(folder: Path, wanted: dict[str, object], label: str) -> dict[str, Any]:
    """Starts or resumes a sweep, and gives all its settings. An empty label keeps the old one."""
    path = folder / "sweep.json"
    if path.exists():
        settings = read_settings(path)
    elif folder.exists() and any(folder.iterdir()):
        raise Failure(f"{folder} holds other files, and no sweep; name a new folder")
    else:
        settings = {"version": SETTINGS_VERSION, "label": ""}
    (folder / "runs").mkdir(parents=True, exist_ok=True)

    # Until something has finished, a mistaken option can be put right. Jobs may still be queued
    # with it: they see that the revision is no longer theirs, and keep no result.
    finished = {point.program for point in finished_points(folder)}
    changed = [name for name, value in wanted.items()
               if timed_part(name, settings.get(name, value)) != timed_part(name, value)]
    for name in changed:
        owner = "halo" if name == "no_reorder" else name.split("_")[0]
        if owner in finished if owner in PROGRAMS else finished:
            raise Failure(f"the sweep in {folder} has --{name.replace('_', '-')} "
                          f"{json.dumps(settings[name])}, not {json.dumps(wanted[name])}; repeat "
                          "its options, or name a new folder")
    settings.update(wanted, label=label or settings["label"],
                    revision=settings.get("revision", 0) + bool(changed))
    replace_file(path, json.dumps(settings, indent=1) + "\n")
    return settings
