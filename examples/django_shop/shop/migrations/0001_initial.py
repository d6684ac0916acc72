from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("item", models.TextField()),
            ],
        ),
        # Replaces the identity that Django creates.
        migrations.RunSQL("SELECT ids.snowflake_convert('shop_order', 'id')"),
    )
