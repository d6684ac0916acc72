//! Seeded schemas around a key `orders.id`, with most of what can hang on a column.

use fastrand::Rng;

/// `@t` is a table, `@c` its widened column, `@p` the rest of its unique keys and `@n` a new name.
const ON_ANY_TABLE: &[&str] = &[
    "CREATE INDEX @n ON @t (@c DESC NULLS LAST) INCLUDE (note) WITH (fillfactor = 60)",
    "CREATE INDEX ON @t USING brin (@c); CREATE INDEX ON @t USING hash (@c)",
    "CREATE INDEX @n ON @t (note, (@c % 7::bigint)); ALTER INDEX @n ALTER 2 SET STATISTICS 30",
    r"CREATE INDEX @n ON @t (@c) WHERE note <> 'a\b''c' AND region <> 1.23456789::float8",
    "CREATE INDEX @n ON @t (@c); ALTER INDEX @n DEPENDS ON EXTENSION plpgsql; COMMENT ON INDEX @n IS 'kept'",
    "CREATE INDEX @n ON @t (note, @c) TABLESPACE fast",
    "CREATE UNIQUE INDEX @n ON @t (@c, note@p) NULLS NOT DISTINCT",
    "ALTER TABLE @t ADD CONSTRAINT @n UNIQUE (note, @c@p); COMMENT ON CONSTRAINT @n ON @t IS 'kept'",
    "ALTER TABLE @t ADD CONSTRAINT @n CHECK (@c > -5); COMMENT ON CONSTRAINT @n ON @t IS 'kept'",
    r"ALTER TABLE @t ADD CHECK (@c > 0 OR note = ANY ('{NULL,a\\b}') OR region = 0.123456789::float8)",
    "ALTER TABLE ONLY @t ALTER @c SET STATISTICS 20; ALTER TABLE ONLY @t ALTER @c SET (n_distinct = 9)",
    "COMMENT ON COLUMN @t.@c IS 'it''s kept'; GRANT SELECT (@c), UPDATE (@c, note) ON @t TO clerk",
    "CREATE STATISTICS @n ON @c, region FROM @t; ALTER STATISTICS @n SET STATISTICS 40",
    r"CREATE POLICY @n ON @t TO clerk USING (@c > 0 OR note ~ '\d' OR now() > '2020-02-01 12:00+00')",
    "CREATE TRIGGER @n BEFORE UPDATE OF @c ON @t FOR EACH ROW EXECUTE FUNCTION pass();
     ALTER TRIGGER @n ON @t DEPENDS ON EXTENSION plpgsql; ALTER TABLE @t DISABLE TRIGGER @n",
    "CREATE TRIGGER @n AFTER INSERT OR UPDATE ON @t FOR EACH ROW WHEN (NEW.@c > 3) EXECUTE FUNCTION pass()",
    r"CREATE VIEW @n AS SELECT @c, '\x'::text AS slash, '-1 day 2 hours'::interval AS span, '{NULL}'::int[] AS hole FROM @t;
      GRANT SELECT ON @n TO clerk; CREATE VIEW @n_outer WITH (security_barrier) AS TABLE @n",
    "CREATE RULE @n AS ON DELETE TO @t WHERE OLD.@c < 0 DO INSTEAD NOTHING",
];

const ON_TABLES_WITH_ROWS: &[&str] = &[
    "CREATE INDEX @n ON @t (@c); ALTER TABLE @t CLUSTER ON @n",
    "ALTER TABLE @t ALTER @c SET NOT NULL, ALTER note SET NOT NULL;
     CREATE UNIQUE INDEX @n ON @t (@c, note); ALTER TABLE @t REPLICA IDENTITY USING INDEX @n",
];

const ACTIONS: &[&str] = &[
    "",
    "ON DELETE CASCADE",
    "MATCH FULL ON UPDATE CASCADE ON DELETE RESTRICT",
    "DEFERRABLE INITIALLY DEFERRED",
];

struct Schema {
    random: Rng,
    statements: Vec<String>,
    names: u32,
}

/// The statements, and each table with its widened column. It needs the role `clerk` and the tablespace `fast`.
pub fn generate(seed: u64) -> (Vec<String>, Vec<(String, String)>) {
    let pass = "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'";
    let mut schema =
        Schema { random: Rng::with_seed(seed), statements: vec![pass.into()], names: 0 };
    let mut tables = vec![("orders".to_string(), "id".to_string())];

    let key =
        schema.pick(&["serial", "smallserial", "bigserial", "int GENERATED ALWAYS AS IDENTITY"]);
    let key_is_partitioned = schema.random.bool();
    let rest = if key_is_partitioned { ", region" } else { "" };
    let members = schema.table("orders", &format!("id {key}"), key_is_partitioned);
    let name = schema.name();
    schema.statements.push(format!(
        "ALTER TABLE orders ADD CONSTRAINT {name} PRIMARY KEY (id{rest});
         INSERT INTO orders (region, note) SELECT n % 3, n FROM generate_series(1, 30) n"
    ));
    schema.decorate(&members, "id");

    let mut has_partitioned_referrer = false;
    for number in 0..schema.random.u32(..4) {
        let table =
            schema.pick(&["items@", "\"Item s@\"", "\"größe@\""]).replace('@', &number.to_string());
        let column = schema.pick(&["order_id", "\"Order\"", "my_snowflake_id_0123456789", "by"]);
        let type_ = schema.pick(&["int", "smallint", "bigint", "int DEFAULT 3"]);
        let is_partitioned = schema.random.bool();
        has_partitioned_referrer |= is_partitioned;
        let members = schema.table(&table, &format!("{column} {type_}"), is_partitioned);
        let (name, action) = (schema.name(), schema.pick(ACTIONS));
        let validity = if is_partitioned { "" } else { schema.pick(&["", "", "NOT VALID"]) };
        schema.statements.push(format!(
            "INSERT INTO {table} ({column}, region, note) SELECT id, region, note FROM orders;
             ALTER TABLE {table} ADD CONSTRAINT {name} FOREIGN KEY ({column}{rest}) REFERENCES orders {action} {validity};
             COMMENT ON CONSTRAINT {name} ON {table} IS 'kept'"
        ));
        schema.decorate(&members, column);
        tables.push((table, column.into()));
    }
    if schema.random.u8(..4) == 0 {
        has_partitioned_referrer |= key_is_partitioned;
        schema.statements.push(format!(
            "ALTER TABLE orders ADD parent int, ADD FOREIGN KEY (parent{rest}) REFERENCES orders"
        ));
    }
    if !has_partitioned_referrer && schema.random.bool() {
        let (table, _) = schema.random.choice(&tables).unwrap();
        schema.statements.push(format!("ALTER TABLE {table} DISABLE TRIGGER ALL"));
    }
    (schema.statements, tables)
}

impl Schema {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.choice(choices).unwrap()
    }

    /// Some look like the scaffolding's.
    fn name(&mut self) -> String {
        self.names += 1;
        let prefix = self.pick(&[
            "thing_",
            "idx_on_snowflake_id_tenant_id_3f2a9c",
            "_snowflake_index_abcdef",
        ]);
        format!("{prefix}{:04}", self.names)
    }

    /// Gives the table and its partitions, and whether each is partitioned.
    fn table(&mut self, table: &str, column: &str, is_partitioned: bool) -> Vec<(String, bool)> {
        let mut columns = [column, "region int NOT NULL", "note text"];
        self.random.shuffle(&mut columns);
        let by = " PARTITION BY LIST (region)";
        self.statements.push(format!(
            "CREATE TABLE {table} ({}){}",
            columns.join(", "),
            if is_partitioned { by } else { "" }
        ));
        let mut members = vec![(table.to_string(), is_partitioned)];
        if is_partitioned {
            let [first, middle, second, last] = [(); 4].map(|()| self.name());
            self.statements.push(format!(
                "CREATE TABLE {first} (gone int, LIKE {table}); ALTER TABLE {first} DROP gone;
                 ALTER TABLE {table} ATTACH PARTITION {first} FOR VALUES IN (0);
                 CREATE TABLE {middle} PARTITION OF {table} FOR VALUES IN (1) {by};
                 CREATE TABLE {second} PARTITION OF {middle} DEFAULT;
                 CREATE TABLE {last} PARTITION OF {table} DEFAULT"
            ));
            members.extend([(first, false), (middle, true), (second, false), (last, false)]);
        }
        members
    }

    fn decorate(&mut self, members: &[(String, bool)], column: &str) {
        // Before a partition's own, which PostgreSQL 18 couldn't widen.
        if self.random.bool() {
            self.statements
                .push(format!("ALTER TABLE {} ALTER {column} SET NOT NULL", members[0].0));
        }
        for _ in 0..self.random.u32(2..9) {
            let among = if self.random.bool() { &members[..1] } else { members };
            let (table, is_partitioned) = self.random.choice(among).unwrap();
            let needs_rows = !is_partitioned && self.random.u8(..6) == 0;
            let template = self.pick(if needs_rows { ON_TABLES_WITH_ROWS } else { ON_ANY_TABLE });
            let name = self.name();
            let rest = if *is_partitioned { ", region" } else { "" };
            self.statements.push(
                template
                    .replace("@t", table)
                    .replace("@c", column)
                    .replace("@p", rest)
                    .replace("@n", &name),
            );
        }
    }
}
