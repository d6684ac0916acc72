"""Each migration tool must install the portable edition's files exactly as psql does."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from support import (
    CREATE_ORDERS,
    HERE,
    PYTHON,
    RUBY,
    documented,
    holds,
    portable_file,
    run,
    save,
    sql,
    use_new_database,
)


def recipe(heading: str, language: str) -> str:
    return documented("migration-tools", heading, language)


def alembic() -> None:
    shutil.copytree(HERE / "alembic_project", ".", dirs_exist_ok=True)
    save("recipe.py", recipe("Alembic", "python"))
    run(PYTHON, "-m", "alembic", "upgrade", "head")


def django() -> None:
    shutil.copytree(HERE / "django_project", ".", dirs_exist_ok=True)
    shutil.copy("install_migration.py", "shop/migrations/0001_install.py")
    save("recipe.py", recipe("Django", "python"))
    run(PYTHON, "-m", "django", "migrate")


def rails() -> None:
    save("db/pg_snowflake.sql", Path("pg_snowflake.sql").read_text())
    save("recipe.rb", recipe("Rails", "ruby"))
    run(RUBY, HERE / "rails/install.rb")


def knex() -> None:
    save("package.json", '{"type": "module"}')
    save("migrations/1_install.js", recipe("Knex", "js"))
    connection = ["--client=pg", "--connection=postgresql:///shop"]
    run(
        "node_modules/.bin/knex", "migrate:latest", *connection, "--migrations-directory=migrations"
    )


def drizzle() -> None:
    database = {"url": "postgresql:///shop"}
    config = {"dialect": "postgresql", "schema": "schema.js", "dbCredentials": database}
    save("drizzle.config.json", json.dumps(config))
    save("schema.js", "")
    run("sh", "-ec", recipe("Drizzle", "sh"))
    run("node_modules/.bin/drizzle-kit", "migrate")


def dump() -> str:
    schemas = ["--schema=ids", "--schema=snowflake_internal"]
    lines = run("pg_dump", *schemas, os.environ["PGDATABASE"]).splitlines()
    # psql's commands in a dump hold a random key.
    return "\n".join(line for line in lines if not line.startswith("\\"))


@pytest.mark.parametrize("parts", [["core"], ["core", "convert"]], ids=["core", "convert"])
@pytest.mark.parametrize("tool", [alembic, django, rails, knex, drizzle])
def test_a_tool_installs_what_psql_does(tool: Callable[[], None], parts: list[str]) -> None:
    *earlier, last = map(portable_file, parts)
    sql("".join(earlier))
    save("pg_snowflake.sql", last)
    tool()
    installed = dump()
    use_new_database("by_psql")
    sql("".join([*earlier, last]))
    assert installed == dump()


@pytest.mark.parametrize("has_extension", [True, False])
def test_one_migration_suits_both_editions(has_extension: bool) -> None:
    sql("DROP ROLE IF EXISTS app; CREATE ROLE app; ALTER DATABASE shop OWNER TO app")
    if has_extension:
        sql("""CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC;
               CREATE EXTENSION pg_snowflake SCHEMA ids""")
    migration = recipe("One migration for both editions", "sql")
    migration = migration.replace("-- Paste pg_snowflake.sql here.", portable_file())
    sql(f"SET ROLE app; {migration} {CREATE_ORDERS}")
    assert holds("id > 2 ^ 53 FROM orders")
