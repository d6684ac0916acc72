# shellcheck shell=bash
# Runs the recipes of the page on clients, and checks what the manual says of other people's tools.

CREATE_ORDERS="CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), item text);
               INSERT INTO orders DEFAULT VALUES"

run_decoding_recipe() {
    local id decoded
    id=$(value "SELECT ids.snowflake_compose('2079-01-02 03:04:05.678Z', 29, 17, 4093)")
    decoded=$(node --eval "const id = '$id'; $(recipe clients js 1)
                           console.log([createdAt.toISOString(), node, sequence].join())")
    [[ $decoded == "2079-01-02T03:04:05.678Z,$((32 * 29 + 17)),4093" ]] || die "$id was decoded as $decoded"
}

run_sqlalchemy_recipe() (
    use_new_database sqlalchemy_recipe
    # insert_with CHANNEL_IS_IN_KEY takes the key's definition as its input.
    insert_with() {
        "$VENV/bin/python" -c "
from sqlalchemy import *
from sqlalchemy.orm import *
class Base(DeclarativeBase): pass
class Message(Base):
    __tablename__ = 'messages'
    channel_id: Mapped[int] = mapped_column(primary_key=$1)
    body: Mapped[str | None]
    $(cat)
engine = create_engine('postgresql+psycopg://')
Base.metadata.drop_all(engine)
Base.metadata.create_all(engine)
with Session(engine) as session, session.begin():
    session.add_all(Message(channel_id=n) for n in range(9))"
    }
    recipe clients python 3 | grep -v insert_sentinel | fails_with AssertionError insert_with True
    for channel_is_in_key in True False; do
        recipe clients python 3 | insert_with $channel_is_in_key
        holds "count(*) = 9 AND min(id) > 2 ^ 53 FROM messages"
    done
)

run_rails_key_recipe() (
    use_new_database rails_key_recipe
    /usr/bin/ruby -r active_record -r json -e "
        ActiveRecord::Base.establish_connection(adapter: 'postgresql')
        ActiveRecord::Migration.verbose = false
        ActiveRecord::Schema.define { $(recipe clients ruby 1) }
        class Order < ActiveRecord::Base; $(recipe clients ruby 2); end
        id = JSON.parse(Order.create!.to_json)['id']
        raise id.inspect unless id.is_a?(String) && Order.find(id).id > 2**53
        schema = ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, StringIO.new).string
        raise schema unless schema.include?('ids.snowflake_next()') && schema !~ /schema.*ids/"
)

check_typeorm() (
    drop_schema() {
        (cd examples/node && node --input-type=module --eval "
            import { DataSource } from 'typeorm';
            await (await new DataSource({ type: 'postgres', dropSchema: true }).initialize()).destroy()")
    }
    use_new_database typeorm
    value "$CREATE_ORDERS"
    drop_schema
    holds "to_regclass('orders') IS NULL AND ids.snowflake_next() > 0"
    value "DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake"
    fails_with "cannot drop view snowflake_status" drop_schema
)

check_migra() (
    # migra exits with 2 when it finds differences.
    migrate() {
        { "$VENV/bin/migra" "$@" postgresql+psycopg:///migra_{target,source} || (($? == 2)); } |
            "$BINDIR/psql" --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --file - migra_target
    }
    use_new_database migra_source
    value "$CREATE_ORDERS; CREATE DATABASE migra_target"
    fails_with "already exists" migrate
    migrate --exclude_schema snowflake_internal
    PGDATABASE=migra_target holds "count(*) = 0 AND ids.snowflake_next() > 0 FROM orders"
)

check_pgcopydb() (
    # The manual speaks of this version, which only some systems have.
    if [[ $(apt-cache policy pgcopydb) != *"Candidate: 0.10-"* ]]; then
        say "NOT CHECKED: apt has no pgcopydb 0.10"
        return
    fi
    [[ -x $WORK/pgcopydb/usr/bin/pgcopydb ]] || unpack_packages "$WORK/pgcopydb" pgcopydb
    # When it fails, it ends its whole process group.
    clone_to() {
        PATH=$BINDIR:$PATH setsid --wait "$WORK/pgcopydb/usr/bin/pgcopydb" clone --dir "$SERVER/$1" \
            --source postgresql:///pgcopydb_source --target "postgresql:///$1" "${@:2}"
    }
    use_new_database pgcopydb_source
    value "$CREATE_ORDERS; CREATE DATABASE pgcopydb_whole"
    fails_with 'cannot copy to sequence "snowflake_' clone_to pgcopydb_whole
    use_new_database pgcopydb_skipping
    output=$(clone_to pgcopydb_skipping --skip-extensions 2>&1) || die "$output"
    holds "count(*) = 1 AND NOT (SELECT is_called FROM ids.snowflake_mark) FROM orders"
)
