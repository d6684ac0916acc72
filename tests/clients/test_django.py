"""The manual's recipes for Django."""

import shutil
from pathlib import Path

import pytest

from support import (
    HERE,
    PYTHON,
    Failed,
    documented,
    holds,
    portable_file,
    run,
    save,
    sql,
    without,
)


@pytest.fixture(autouse=True)
def project(empty_project: None) -> None:
    shutil.copytree(HERE / "django_project", ".", dirs_exist_ok=True)


def django(*arguments: str) -> str:
    return run(PYTHON, "-m", "django", *arguments)


def add_setting(line: str) -> None:
    save("settings.py", Path("settings.py").read_text() + line)


def declare_the_field() -> None:
    save("shop/fields.py", documented("new-application", "Django", "python", 1))
    add_setting(documented("new-application", "Django", "python", 2))


def use_the_field() -> None:
    declare_the_field()
    django("makemigrations")
    django("migrate")


def test_new_models_get_the_default_without_the_conversion_file() -> None:
    declare_the_field()
    save("pg_snowflake.sql", f"{portable_file()} SELECT ids.snowflake_configure('random')")
    save("recipe.py", documented("migration-tools", "Django", "python"))
    shutil.copy("install_migration.py", "shop/migrations/0001_install.py")
    django("makemigrations")
    django("migrate")
    run(PYTHON, "write.py")
    django("dumpdata", "--output=rows.json")
    django("flush", "--no-input")
    django("loaddata", "rows.json")
    run(PYTHON, "write.py")
    django("makemigrations", "--check")
    assert holds("count(*) = 2 AND min(least(id, order_id)) > 2 ^ 53 FROM shop_item")


@pytest.mark.usefixtures("native")
def test_the_rows_of_auths_join_tables_are_found_by_their_keys() -> None:
    add_setting('INSTALLED_APPS += ["django.contrib.auth", "django.contrib.contenttypes"]\n')
    use_the_field()
    count_links = (
        "user = User.objects.create(); user.groups.create(); links = User.groups.through.objects;"
        "print(links.filter(pk=links.get().pk).count())"
    )
    assert django("shell", "--command", count_links).split()[-1] == "1"


@pytest.mark.usefixtures("native")
def test_the_field_leaves_the_default_of_an_existing_table() -> None:
    add_setting('DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"\n')
    django("makemigrations")
    django("migrate")
    sql("SELECT ids.snowflake_convert('shop_order', 'id')")
    use_the_field()
    run(PYTHON, "write.py")
    assert holds("id = 1 AND order_id > 2 ^ 53 FROM shop_item")


def test_the_models_with_narrow_keys_are_listed() -> None:
    add_setting('DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"\n')
    add_setting('INSTALLED_APPS += ["django.contrib.auth", "django.contrib.contenttypes"]')
    listing = documented("converting", "Django", "python")
    tables = django("shell", "--no-imports", "--command", listing).split()
    assert "auth_user" in tables and "shop_order" not in tables


@pytest.mark.usefixtures("native")
def test_a_key_is_widened_and_switched_without_a_rewrite() -> None:
    files = "SELECT pg_relation_filenode('shop_order'), pg_relation_filenode('shop_item')"
    widen, switch = (documented("migrations", "Django", "python", n) for n in (1, 2))
    django("makemigrations")
    django("migrate")
    run(PYTHON, "write.py")
    files_before = sql(files)

    models = Path("shop/models.py").read_text()
    save("shop/models.py", models.replace("pass", "id = models.BigAutoField(primary_key=True)"))
    save("shop/migrations/0002_widen.py", without(widen, "atomic = False"))
    with pytest.raises(Failed, match="transaction"):
        django("migrate")
    save("shop/migrations/0002_widen.py", widen)
    django("migrate")
    django("makemigrations", "--check")
    run(PYTHON, "write.py")
    assert sql("SELECT max(order_id), pg_typeof(max(order_id)) FROM shop_item") == "2|bigint"

    save("shop/migrations/0003_switch.py", switch)
    django("migrate")
    run(PYTHON, "write.py")
    assert holds("count(*) = 3 AND max(order_id) > 2 ^ 53 FROM shop_item")
    assert sql(files) == files_before
