"""The parts of scripts/scale."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """Something that the user can put right. The text says what."""
