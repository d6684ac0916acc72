# shellcheck shell=bash
# Runs the Django and Rails recipes of the manual, each in a database of its own on the throwaway server.

run_django_recipe() (
    use_new_database django_recipe
    project=$SERVER/django
    migrations=$project/shop/migrations
    django() { PYTHONPATH=$project "$VENV/bin/django-admin" "$@" --settings settings --verbosity 0; }
    mkdir -p "$migrations"
    touch "$project/shop/__init__.py" "$migrations/__init__.py"
    printf '%s\n' 'INSTALLED_APPS = ["shop"]' 'DEFAULT_AUTO_FIELD = "django.db.models.AutoField"' \
        'DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django_recipe"}}' >"$project/settings.py"
    printf '%s\n' 'from django.db import models' \
        'class Order(models.Model): id = models.AutoField(primary_key=True)' \
        'class Item(models.Model): order = models.ForeignKey(Order, models.CASCADE)' >"$project/shop/models.py"
    write='assert Item.objects.get(order=Item.objects.create(order=Order.objects.create()).order_id).order'
    django makemigrations
    django migrate
    django shell --command "$write"
    files="(SELECT array_agg(relfilenode ORDER BY oid) FROM pg_class WHERE relname IN ('shop_order', 'shop_item'))"
    files_before=$(value "SELECT $files")

    sed -i 's/models.AutoField/models.BigAutoField/' "$project/shop/models.py"
    recipe migrations python 1 | grep -v 'atomic = False' >"$migrations/0002_widen.py"
    fails_with transaction django migrate
    recipe migrations python 1 >"$migrations/0002_widen.py"
    django migrate
    django makemigrations --check
    django shell --command "$write"
    holds "max(order_id) = 2 AND pg_typeof(max(order_id)) = 'bigint'::regtype FROM shop_item"

    recipe migrations python 2 >"$migrations/0003_switch.py"
    django migrate
    django shell --command "$write"
    holds "count(*) = 3 AND max(order_id) > 2 ^ 53 AND $files = '$files_before' FROM shop_item"
)

run_rails_recipe() (
    use_new_database rails_recipe
    project=$SERVER/rails
    mkdir -p "$project/migrate"
    # A process of the application, with the models that the first argument names. It inserts
    # every column, as Rails does from version 7.
    rails() {
        /usr/bin/ruby -r active_record -r digest -e 'ActiveRecord::Base.establish_connection(adapter: "postgresql")' \
            -e "ActiveRecord::Migration.verbose = ActiveRecord::Base.partial_writes = false; load '$project/$1.rb'" -e "$2"
    }
    migrate="ActiveRecord::MigrationContext.new('$project/migrate', ActiveRecord::SchemaMigration).migrate"
    write='Item.find_by!(order_id: Item.create!(order_id: Order.create!.id).order_id).dup.save!'
    plan="SELECT sql FROM ids.snowflake_convert_plan('orders', 'id')"
    start_and_prepare() {
        value "SET client_min_messages = error; DROP TABLE IF EXISTS orders, items, schema_migrations;
               CREATE TABLE orders (id serial PRIMARY KEY);
               CREATE TABLE items (id bigserial PRIMARY KEY, order_id integer REFERENCES orders);
               $plan WHERE phase = 'prepare' \gexec"
    }
    recipe migrations ruby 1 >"$project/models.rb"
    grep -v 'ignore_shadows "' "$project/models.rb" >"$project/careless_models.rb"

    start_and_prepare
    recipe migrations ruby 2 | grep -v disable_ddl_transaction >"$project/migrate/1_widen_orders.rb"
    fails_with transaction rails models "$migrate"
    recipe migrations ruby 2 >"$project/migrate/1_widen_orders.rb"
    # Another process migrates, since that would make this one forget its columns.
    migrate_aside="Process.wait(fork { ActiveRecord::Base.establish_connection(adapter: 'postgresql'); $migrate })"
    fails_with 'column "_snowflake_' rails careless_models "$write; $migrate_aside; $write"
    start_and_prepare
    rails models "$write; $migrate_aside; $write"
    holds "max(order_id) = 2 AND pg_typeof(max(order_id)) = 'bigint'::regtype FROM items"

    recipe migrations ruby 3 >"$project/migrate/2_switch_orders.rb"
    rails models "$migrate; $write"
    holds "count(*) = 6 AND max(order_id) > 2 ^ 53 FROM items"
)
