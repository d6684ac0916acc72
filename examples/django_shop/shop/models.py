from django.db import models


class Order(models.Model):
    # Django leaves an auto field out of the INSERT and reads it back, in bulk too.
    id = models.BigAutoField(primary_key=True)
    item = models.TextField()
