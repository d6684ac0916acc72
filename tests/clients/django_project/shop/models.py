from __future__ import annotations

from django.db import models


class Order(models.Model):
    pass


class Item(models.Model):
    order: models.ForeignKey[Order, Order] = models.ForeignKey(Order, models.CASCADE)
