"""The manual's consumer of an outbox, and the horizon as drivers call it."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg
import pytest

from support import CREATE_EXTENSION, CREATE_ORDERS, PYTHON, documented, install_portable, sql

IS_ASLEEP = "state = 'idle' AND query = 'COMMIT'"


@contextmanager
def consumer() -> Iterator[Callable[[], str]]:
    """Gives a function that waits for the next line. Only a NOTIFY can wake the consumer in time."""
    program = documented("following", "An outbox", "python")
    assert "timeout=10," in program
    program = program.replace("timeout=10,", "timeout=None,")
    command = ["timeout", "120", PYTHON, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline
        finally:
            process.terminate()


def wait_until(condition: str) -> None:
    sql(f"""SET statement_timeout = '2 min';
            DO $$ BEGIN WHILE NOT ({condition}) LOOP
                PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
            END LOOP; END $$""")


def wait_for_session(condition: str) -> None:
    wait_until(f"EXISTS (SELECT FROM pg_stat_activity WHERE {condition})")


def order(item: str) -> str:
    return documented("following", "An outbox", "sql", 2).replace("tea", item)


@pytest.mark.parametrize("install", [lambda: sql(CREATE_EXTENSION), install_portable])
def test_the_consumer_wakes_resumes_and_prunes(install: Callable[[], object]) -> None:
    install()
    sql("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), item text)")
    sql(documented("following", "An outbox", "sql", 1))
    sql("INSERT INTO cursors VALUES ('slower', 0)")

    with consumer() as next_line, psycopg.connect() as slow:
        wait_for_session(IS_ASLEEP)
        slow.execute(order("tea"))
        sql(order("cake"))
        wait_for_session("wait_event = 'PgSleep' AND query LIKE 'SELECT next.id%'")
        slow.commit()
        assert [next_line(), next_line()] == ["ordered tea\n", "ordered cake\n"]
        wait_until("(SELECT max(last_id) FROM cursors) = (SELECT max(id) FROM outbox)")
    assert sql("SELECT count(*) FROM outbox") == "2"

    sql(f"DELETE FROM cursors WHERE consumer = 'slower'; {order('milk')}")
    with consumer() as next_line:
        assert next_line() == "ordered milk\n"
        wait_until("NOT EXISTS (TABLE outbox)")


@pytest.mark.usefixtures("native")
@pytest.mark.parametrize("placeholder", ["%s", "%b"])
def test_the_horizon_takes_parameters(placeholder: str) -> None:
    sql(CREATE_ORDERS)
    with psycopg.connect() as db:
        call = f"CALL ids.snowflake_horizon({placeholder}, wait => %s)"
        row = db.execute(call, ["orders", "1 s"], prepare=True).fetchone()
    assert row == (int(sql("SELECT id FROM orders")),)
