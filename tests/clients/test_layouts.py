"""Recipes that read IDs without our functions must do so in the database's own layout."""

import pytest

from support import EXAMPLES, documented, holds, install_portable, run, sql

pytestmark = pytest.mark.parametrize(
    "layout", ["twitter", "js53", "js53 epoch=2020-01-01", "sonyflake", "mastodon"]
)
TIME = "2079-01-02T03:04:05.670Z"
FIRST_AND_LAST_ID = f"VALUES (ids.snowflake_min('{TIME}')), (ids.snowflake_max('{TIME}'))"


def test_the_javascript_decoder_gives_the_time(layout: str) -> None:
    install_portable(layout)
    ids = sql(FIRST_AND_LAST_ID).split()
    assert run("node", EXAMPLES / "node/decode.js", *ids).split() == [TIME, TIME]


def test_times_stay_the_same_after_removal(layout: str) -> None:
    install_portable(layout)
    sql(f"""SET search_path = public, ids;
        CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(),
            created_at timestamptz GENERATED ALWAYS AS (snowflake_time(id, '{layout}')) STORED);
        CREATE INDEX orders_by_time ON orders (snowflake_time(id, '{layout}'));
        CREATE VIEW order_times AS SELECT id, snowflake_time(id) AS at FROM orders;
        INSERT INTO orders {FIRST_AND_LAST_ID};
        {documented("installing", "Removing", "sql", 1)}
        {documented("installing", "Removing", "sql", 2)}""")
    assert holds(f"count(*) = 2 FROM order_times WHERE at = '{TIME}'")
