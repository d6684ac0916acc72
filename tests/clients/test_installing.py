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
    Failed,
    documented,
    holds,
    portable_file,
    run,
    save,
    sql,
    use_new_database,
)

CORE, CONVERSION = portable_file(), portable_file("convert")


def recipe(heading: str, language: str) -> str:
    return documented("migration-tools", heading, language)


def alembic(code: str = recipe("Alembic", "python")) -> None:
    shutil.copytree(HERE / "alembic_project", ".", dirs_exist_ok=True)
    save("recipe.py", code)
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


def knex(code: str = recipe("Knex", "js")) -> None:
    save("package.json", '{"type": "module"}')
    save("migrations/1_install.js", code)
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


TOOLS: list[Callable[[], None]] = [alembic, django, rails, knex, drizzle]


def careless_alembic() -> None:
    alembic('def upgrade(): op.execute(Path("pg_snowflake.sql").read_text())')


def careless_knex() -> None:
    knex(recipe("Knex", "js").replace(r'.replaceAll("?", "\\?")', ""))


def dump() -> str:
    schemas = ["--schema=ids", "--schema=snowflake_internal"]
    lines = run("pg_dump", *schemas, os.environ["PGDATABASE"]).splitlines()
    # psql's commands in a dump hold a random key.
    return "\n".join(line for line in lines if not line.startswith("\\"))


def assert_is_as_from_psql(script: str) -> None:
    installed = dump()
    use_new_database("by_psql")
    sql(script)
    assert installed == dump()


@pytest.mark.parametrize("tool", [*TOOLS, careless_alembic, careless_knex])
def test_a_tool_installs_the_core_file(tool: Callable[[], None]) -> None:
    save("pg_snowflake.sql", CORE)
    tool()
    assert_is_as_from_psql(CORE)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_installs_the_conversion_file(tool: Callable[[], None]) -> None:
    sql(CORE)
    save("pg_snowflake.sql", CONVERSION)
    tool()
    assert_is_as_from_psql(CORE + CONVERSION)


@pytest.mark.parametrize(
    ("tool", "error"),
    [(careless_alembic, "bind parameter"), (careless_knex, "a tool has changed the text")],
)
def test_a_changed_conversion_file_is_refused(tool: Callable[[], None], error: str) -> None:
    sql(CORE)
    save("pg_snowflake.sql", CONVERSION)
    with pytest.raises(Failed, match=error):
        tool()
    assert_is_as_from_psql(CORE)


@pytest.mark.parametrize("has_extension", [True, False])
def test_one_migration_suits_both_editions(has_extension: bool) -> None:
    sql("DROP ROLE IF EXISTS app; CREATE ROLE app; ALTER DATABASE shop OWNER TO app")
    if has_extension:
        sql("""CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC;
               CREATE EXTENSION pg_snowflake SCHEMA ids""")
    migration = recipe("One migration for both editions", "sql")
    migration = migration.replace("-- Paste pg_snowflake.sql here.", CORE)
    sql(f"SET ROLE app; {migration} {CREATE_ORDERS}")
    assert holds("id > 2 ^ 53 FROM orders")
