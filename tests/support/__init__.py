"""Helpers that the tests share."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
PUBLIC_DATA = ROOT.parent / "shared"
