"""A pytest plugin that keeps the prices which a developer has refreshed out of every test."""

import os
from pathlib import Path

os.environ["NODESMITH_PRICE_FOLDER"] = str(Path(__file__).parent / "no-such-folder")
