"""Has one model, and the filter that a test may have saved as filter.py."""

import re
import runpy
from pathlib import Path

from alembic import context
from sqlalchemy import BigInteger, Column, MetaData, Table, create_engine

models = MetaData()
Table("events", models, Column("id", BigInteger, primary_key=True))
recipe = runpy.run_path("filter.py", {"re": re}) if Path("filter.py").exists() else {}

with create_engine("postgresql+psycopg://").begin() as connection:
    context.configure(connection, target_metadata=models, include_name=recipe.get("include_name"))
    context.run_migrations()
