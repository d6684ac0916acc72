"""Runs programs and SQL against the throwaway server that the PG* variables name."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
EXAMPLES = ROOT / "examples"
PYTHON = sys.executable
# Debian's Active Record is for Debian's Ruby.
RUBY = "/usr/bin/ruby"

CREATE_EXTENSION = "CREATE SCHEMA ids; CREATE EXTENSION pg_snowflake SCHEMA ids;"
CREATE_ORDERS = """CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next());
                   INSERT INTO orders DEFAULT VALUES;"""


class Failed(Exception):
    """A program failed. The message is all that it printed."""


def run(*command: str | Path, stdin: str = "") -> str:
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failed(result.stdout + result.stderr)
    return result.stdout


def sql(script: str) -> str:
    return run("psql", "-XqAt", "--set=ON_ERROR_STOP=1", stdin=script).strip()


def holds(condition: str) -> bool:
    return sql(f"SELECT {condition}") == "t"


def use_new_database(name: str) -> None:
    os.environ["PGDATABASE"] = "postgres"
    sql(f'DROP DATABASE IF EXISTS "{name}"; CREATE DATABASE "{name}"')
    os.environ["PGDATABASE"] = name


def portable_file(part: str = "core") -> str:
    return run(ROOT / "scripts/build/sql.sh", part, "ids")


def install_portable(layout: str = "twitter") -> None:
    sql(f"{portable_file()} SELECT ids.snowflake_configure(worker_id => 0, layout => '{layout}')")


def documented(page: str, heading: str, language: str, number: int = 1) -> str:
    extract = ROOT / "scripts/test/code-blocks.sh"
    return run(extract, f"docs/guides/{page}.md", heading, language, str(number))


def without(text: str, phrase: str) -> str:
    """Takes a safeguard out of a recipe, by leaving out the lines that have the phrase."""
    assert phrase in text
    return "".join(line for line in text.splitlines(keepends=True) if phrase not in line)


def save(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
