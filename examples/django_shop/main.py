"""Snowflake keys in Django. It connects as the PG* variables say."""

import os

import django
from django.conf import settings
from django.core.management import call_command


def main() -> None:
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
    settings.configure(
        INSTALLED_APPS=["shop"],
        DATABASES={"default": database},
        DEFAULT_AUTO_FIELD="shop.fields.SnowflakeField",
    )
    django.setup()
    call_command("migrate", verbosity=0)
    from shop.models import Order

    orders = [Order.objects.create(item="tea")]
    orders += Order.objects.bulk_create(Order(item=f"cup {n}") for n in range(100))

    stored = Order.objects.in_bulk([order.id for order in orders])
    assert all(stored[order.id].item == order.item for order in orders)
    assert min(stored) > 2**53, "these are not snowflake IDs"
    print(f"Django: {len(stored)} exact IDs, from {orders[0].id}")


if __name__ == "__main__":
    main()
