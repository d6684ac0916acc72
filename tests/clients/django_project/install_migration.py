"""A migration around the manual's line, which a test has saved as recipe.py."""

import runpy
from pathlib import Path

from django.db import migrations


class Migration(migrations.Migration):
    operations = runpy.run_path("recipe.py", {"migrations": migrations, "Path": Path})["operations"]
