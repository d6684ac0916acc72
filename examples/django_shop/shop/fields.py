from django.db import models


class SnowflakeField(models.BigAutoField):  # type: ignore[type-arg]
    """Django leaves an auto field out of the INSERT and reads it back, in bulk too."""

    def db_type_suffix(self, connection: object) -> str:
        return "DEFAULT ids.snowflake_next()"
