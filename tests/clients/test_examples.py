"""The programs in examples/, which check their own results, and the recipes that quote them."""

import os
import shutil
from pathlib import Path

import pytest

from support import (
    CREATE_EXTENSION,
    EXAMPLES,
    PYTHON,
    Failed,
    documented,
    install_portable,
    run,
    save,
    sql,
    use_new_database,
)


@pytest.mark.parametrize("port", ["PGPORT", "PGBOUNCER_PORT"])
def test_the_examples_run(port: str, monkeypatch: pytest.MonkeyPatch) -> None:
    # PgBouncer keeps its connections, so this database can't be dropped for the next test.
    use_new_database(f"through_{port}")
    sql(f"""{CREATE_EXTENSION} CREATE EXTENSION pg_snowflake_registry;
            SELECT snowflake_registry.add_nodes('twitter', '[1,1]', '[0,4]')""")
    monkeypatch.setenv("PGPORT", os.environ[port])
    for program in ["django_shop/main.py", "sqlalchemy_shop.py", "leasing_app.py"]:
        run(PYTHON, EXAMPLES / program)
    assert "; 1000 exact as JSON numbers" not in run("node", EXAMPLES / "node/main.js")


def test_js53_keeps_ids_exact_as_json_numbers() -> None:
    install_portable("js53")
    assert "; 1000 exact as JSON numbers" in run("node", EXAMPLES / "node/main.js")


@pytest.mark.parametrize("program", ["drizzle/main.js", "kysely.js"])
def test_nested_ids_are_exact_only_with_the_parser(program: str) -> None:
    def run_example() -> None:
        use_new_database("drizzle_shop")
        sql(CREATE_EXTENSION)
        run("node", program)

    packages = shutil.ignore_patterns("node_modules")
    shutil.copytree(EXAMPLES / "node", ".", ignore=packages, dirs_exist_ok=True)
    run_example()
    save("exact-json.js", "")
    with pytest.raises(Failed, match="nested IDs were rounded"):
        run_example()


@pytest.mark.parametrize(
    ("page", "heading", "number", "example"),
    [
        ("new-application", "IDs in JSON", 1, "exact-json.js"),
        ("new-application", "Drizzle", 1, "drizzle/schema.js"),
        ("new-application", "IDs in JSON", 2, "drizzle/main.js"),
        ("clients", "Decoding an ID", 1, "decode.js"),
    ],
)
def test_the_manuals_javascript_is_that_of_an_example(
    page: str, heading: str, number: int, example: str
) -> None:
    source = Path(EXAMPLES, "node", example).read_text()
    for line in documented(page, heading, "js", number).splitlines():
        assert line in source
