"""Helpers that the tests share."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
PUBLIC_DATA = Path(os.environ.get("SIGNOFF_PUBLIC_DATA", ROOT.parent / "shared"))
