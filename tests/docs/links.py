"""Fails unless every link in the manual leads to a file, and to a heading that the file has.

Usage: links.py ROOT
"""
import re
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a hyphen for each space."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def main(root: Path) -> None:
    links = [(page, link)
             for page in sorted([*root.glob("*.md"), *root.glob("docs/**/*.md")])
             for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]
    if not links:
        sys.exit(f"{root} has no page with a link")
    broken = [f"{page.relative_to(root)} links to {link}, which is not there"
              for page, link in links if not leads_somewhere(page, link)]
    if broken:
        sys.exit("\n".join(broken))
    print(f"{len(links)} links lead somewhere")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
