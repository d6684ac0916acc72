"""What tools that compare or empty schemas do to our objects and partitions."""

import json
import shutil
from pathlib import Path

import pytest

from support import (
    CREATE_EXTENSION,
    CREATE_ORDERS,
    EXAMPLES,
    HERE,
    PYTHON,
    Failed,
    documented,
    holds,
    run,
    save,
    sql,
    use_new_database,
)

COUNT_PARTITIONS = "SELECT count(*) FROM pg_inherits WHERE inhparent = 'events'::regclass"


@pytest.fixture(params=["1 day", "1 hour"])
def partitions(native: None, request: pytest.FixtureRequest) -> None:
    """Partitions that are shorter than a day have longer names."""
    sql(f"""CREATE TABLE events (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
        SELECT ids.snowflake_maintain_partitions('events', '{request.param}', '{request.param}')""")


@pytest.mark.usefixtures("partitions")
def test_alembic_keeps_partitions_only_with_the_filter() -> None:
    shutil.copytree(HERE / "alembic_project", ".", dirs_exist_ok=True)
    Path("versions/install.py").unlink()
    with pytest.raises(Failed, match="remove_table.*events_p"):
        run(PYTHON, "-m", "alembic", "check")
    save("filter.py", documented("migration-tools", "Alembic", "python", 2))
    run(PYTHON, "-m", "alembic", "check")


@pytest.mark.usefixtures("partitions")
def test_drizzle_keeps_partitions_only_with_the_filter() -> None:
    def push(setting: str) -> None:
        database = {"url": "postgresql:///shop"}
        config = {"dialect": "postgresql", "schema": "schema.js", "dbCredentials": database}
        save("drizzle.config.json", json.dumps(config | json.loads(f"{{{setting}}}")))
        run("node_modules/.bin/drizzle-kit", "push")

    shutil.copy(EXAMPLES / "node/drizzle/schema.js", ".")
    before = sql(COUNT_PARTITIONS)
    push(documented("migration-tools", "Drizzle", "json"))
    assert holds("to_regclass('orders') IS NOT NULL")
    assert sql(COUNT_PARTITIONS) == before
    push("")
    assert sql(COUNT_PARTITIONS) == "0"


def test_typeorm_leaves_the_extension_alone_outside_public() -> None:
    use_new_database("typeorm_test")
    sql(CREATE_EXTENSION + CREATE_ORDERS)
    run("node", EXAMPLES / "node/typeorm.js")
    assert holds("to_regclass('orders') IS NULL AND ids.snowflake_next() > 0")
    sql("DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake")
    with pytest.raises(Failed, match="cannot drop view snowflake_status"):
        run("node", EXAMPLES / "node/typeorm.js")


@pytest.mark.usefixtures("native")
def test_migra_must_exclude_the_helpers_schema() -> None:
    def apply_difference(*options: str) -> None:
        urls = [f"postgresql+psycopg:///{name}" for name in ("target", "shop")]
        # migra fails when it finds a difference, and prints it.
        with pytest.raises(Failed) as difference:
            run(Path(PYTHON).with_name("migra"), *options, *urls)
        sql(f"BEGIN; {difference.value} COMMIT")

    sql(CREATE_ORDERS)
    use_new_database("target")
    with pytest.raises(Failed, match="already exists"):
        apply_difference()
    apply_difference("--exclude_schema=snowflake_internal")
    assert holds("count(*) = 0 AND ids.snowflake_next() > 0 FROM orders")
