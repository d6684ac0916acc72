from __future__ import annotations

from django.db import models


class Order(models.Model):
    id: int
    item: models.TextField[str, str] = models.TextField()
