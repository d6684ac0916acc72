"""The manual's recipes for Rails."""

import json
from pathlib import Path

import pytest

from support import (
    CREATE_ORDERS,
    HERE,
    RUBY,
    Failed,
    documented,
    holds,
    portable_file,
    run,
    save,
    sql,
    use_new_database,
    without,
)

MODELS, WIDEN, SWITCH = (documented("migrations", "Rails", "ruby", n) for n in (1, 2, 3))


def rails(program: str, *arguments: str) -> str:
    return run(RUBY, HERE / f"rails/{program}.rb", *arguments)


@pytest.mark.usefixtures("native")
def test_json_has_ids_as_strings_in_nested_records_too() -> None:
    save("create_orders.rb", documented("clients", "Rails", "ruby", 1))
    save("serialize.rb", documented("clients", "Rails", "ruby", 2))
    order = json.loads(rails("keys"))
    item_id, order_id = sql("SELECT id, order_id FROM items WHERE order_id > 2 ^ 53").split("|")
    items = [{"id": item_id, "order_id": order_id}]
    assert order == {"id": order_id, "item": "tea", "items": items}
    mentions = [line for line in Path("schema.rb").read_text().splitlines() if "ids" in line]
    assert len(mentions) == 2 and all("ids.snowflake_next()" in line for line in mentions)


@pytest.fixture
def shadows(native: None) -> None:
    """A conversion has begun, so a process that starts now sees its temporary columns."""
    sql(r"""CREATE TABLE orders (id serial PRIMARY KEY);
        CREATE TABLE items (id bigserial PRIMARY KEY, order_id integer REFERENCES orders);
        SET snowflake_convert.accept = 'column order';
        SELECT sql FROM ids.snowflake_convert_plan('orders', 'id') WHERE phase = 'prepare' \gexec""")
    save("models.rb", MODELS)
    save("migrate/1_widen_orders.rb", WIDEN)


@pytest.mark.usefixtures("shadows")
def test_a_key_is_widened_under_a_running_process_and_then_switched() -> None:
    rails("convert")
    assert sql("SELECT max(order_id), pg_typeof(max(order_id)) FROM items") == "2|bigint"
    save("migrate/2_switch_orders.rb", SWITCH)
    rails("convert")
    assert holds("count(*) = 8 AND max(order_id) > 2 ^ 53 FROM items")


@pytest.mark.usefixtures("shadows")
def test_models_must_ignore_the_shadows() -> None:
    save("models.rb", without(MODELS, 'ignore_shadows "'))
    with pytest.raises(Failed, match='column "_snowflake_'):
        rails("convert")


@pytest.mark.usefixtures("shadows")
def test_widening_must_be_outside_a_transaction() -> None:
    save("migrate/1_widen_orders.rb", without(WIDEN, "disable_ddl_transaction"))
    with pytest.raises(Failed, match="transaction"):
        rails("convert")


def test_structure_sql_loads_and_generates_only_with_all_schemas() -> None:
    def dump_and_load(config: str) -> None:
        use_new_database("shop")
        sql(portable_file() + documented("migration-tools", "Migration tools", "sql"))
        sql(CREATE_ORDERS)
        save("config.rb", config)
        rails("structure")
        use_new_database("shop_test")
        sql("DROP SCHEMA public" if "CREATE SCHEMA public" in structure.read_text() else "")
        sql(structure.read_text())

    structure = Path("structure.sql")
    config = documented("migration-tools", "Rails", "ruby", 2)
    dump_and_load(config)
    assert int(sql("INSERT INTO orders DEFAULT VALUES RETURNING id")) > 2**53
    with pytest.raises(Failed, match='"snowflake_internal" does not exist'):
        dump_and_load(without(config, "dump_schemas"))
