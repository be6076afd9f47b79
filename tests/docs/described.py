"""Generates the reference, and fails if a public call has no description in it.

The names are read without Doxygen, so that a call which it overlooks fails too.
Usage: described.py ROOT
"""
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree


def text_of(files: Iterable[Path]) -> str:
    return "".join(file.read_text(encoding="utf-8") for file in files)


def c_calls(root: Path) -> set[str]:
    folders = ["lattice/include", "stencil/include", "lattice/qmp/include"]
    text = text_of(header for folder in folders for header in (root / folder).rglob("*.h"))
    return {*re.findall(r"^LAT_API\b[^;]*?\b(lat_\w+)\(", text, flags=re.M),
            *re.findall(r"^\w[^(\n]*\b(QMP_\w+)\(", text, flags=re.M)}


def fortran_calls(root: Path) -> set[str]:
    text = text_of(root.glob("stencil/fortran/*.[fF]90*"))
    lists = re.findall(r"^ *public ::((?:.*&\n)*.*)", text, flags=re.M)
    return set(re.findall(r"\blat_\w+", " ".join(lists)))


def has_words(entry: ElementTree.Element) -> bool:
    parts = [*entry.findall("briefdescription"), *entry.findall("detaileddescription")]
    return any(words.strip() for part in parts for words in part.itertext())


def described(xml: Path) -> set[str]:
    """A function is a member of a page, while a Fortran interface has a page of its own."""
    entries = [entry for page in xml.glob("*.xml") for entry in ElementTree.parse(page).iter()
               if entry.tag in ("memberdef", "compounddef") and has_words(entry)]
    return {entry.findtext("name") or entry.findtext("compoundname", "").split("::")[-1]
            for entry in entries}


def main(root: Path) -> None:
    calls = {"c": c_calls(root), "fortran": fortran_calls(root)}
    if not {"lat_halo_begin", "QMP_start"} <= calls["c"] or "lat_init" not in calls["fortran"]:
        sys.exit(f"the sources under {root} were not understood")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([root / "scripts/reference", folder], check=True, stdout=subprocess.DEVNULL)
        missing = [f"{name} has no doc comment of its own in {language}"
                   for language, names in calls.items()
                   for name in sorted(names - described(Path(folder, language, "xml")))]
    if missing:
        sys.exit("\n".join(missing))
    print(f"{len(calls['c'])} names in C and {len(calls['fortran'])} in Fortran are described")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
