from __future__ import annotations

from django.db import models


class Order(models.Model):
    # Django leaves an auto field out of the INSERT and reads it back, in bulk too.
    id: models.BigAutoField[int, int] = models.BigAutoField(primary_key=True)
    item: models.TextField[str, str] = models.TextField()
