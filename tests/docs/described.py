"""Generates the reference, and fails if a call of the C headers has no description in it.

Usage: described.py ROOT
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree


def declared(root: Path) -> set[str]:
    """Read without Doxygen, so that a call which it overlooks is missed too."""
    folders = ["lattice/include", "stencil/include", "lattice/qmp/include"]
    text = "".join(header.read_text(encoding="utf-8")
                   for folder in folders for header in (root / folder).rglob("*.h"))
    return {*re.findall(r"^LAT_API\b[^;]*?\b(lat_\w+)\(", text, flags=re.M),
            *re.findall(r"^\w[^(\n]*\b(QMP_\w+)\(", text, flags=re.M)}


def has_words(member: ElementTree.Element) -> bool:
    parts = [*member.findall("briefdescription"), *member.findall("detaileddescription")]
    return any(words.strip() for part in parts for words in part.itertext())


def described(xml: Path) -> set[str]:
    return {member.findtext("name", "") for page in xml.glob("*_8h.xml")
            for member in ElementTree.parse(page).iter("memberdef") if has_words(member)}


def main(root: Path) -> None:
    calls = declared(root)
    if not {"lat_halo_begin", "QMP_start"} <= calls:
        sys.exit(f"the headers under {root} were not understood")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([root / "scripts/reference", folder], check=True, stdout=subprocess.DEVNULL)
        missing = calls - described(Path(folder, "c/xml"))
    if missing:
        sys.exit("these calls have no doc comment of their own: " + " ".join(sorted(missing)))
    print(f"{len(calls)} calls are described")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
