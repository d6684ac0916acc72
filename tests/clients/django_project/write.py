"""Adds an order and its item, and finds each by the ID that Django read back."""

import django

django.setup()

from shop.models import Item, Order

[order] = Order.objects.bulk_create([Order()])
item = Item.objects.create(order=order)
assert Item.objects.get(pk=item.pk).order == order
