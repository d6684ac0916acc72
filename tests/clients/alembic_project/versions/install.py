"""A migration around the manual's function, which a test has saved as recipe.py."""

import runpy
from pathlib import Path

from alembic import op

revision = "install"
down_revision = None
upgrade = runpy.run_path("recipe.py", {"op": op, "Path": Path})["upgrade"]
