// The portable edition in PGlite, as a test suite would set it up. Run "make portable" first.
import assert from "node:assert/strict";
import console from "node:console";
import { readFile } from "node:fs/promises";
import { URL } from "node:url";
import { PGlite } from "@electric-sql/pglite";

const db = new PGlite();
for (const file of ["pg_snowflake.sql", "pg_snowflake_convert.sql"]) {
  await db.exec(await readFile(new URL(`../../target/portable/${file}`, import.meta.url), "utf8"));
}
await db.exec(`
  SELECT ids.snowflake_configure(worker_id => 1);
  CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), n integer);
  INSERT INTO orders (n) SELECT generate_series(1, 20000)`);

const summary = await db.query(`
  SELECT count(*)::integer AS recent, array_agg(n ORDER BY id) = array_agg(n ORDER BY n) AS ordered,
         min((ids.snowflake_decode(id)).worker_id) AS worker
  FROM orders WHERE ids.snowflake_during(id, tstzrange(now() - interval '1 hour', NULL))`);
assert.deepEqual(summary.rows, [{ recent: 20000, ordered: true, worker: 1 }]);

await db.exec(`
  CREATE TABLE events (id serial PRIMARY KEY);
  SELECT ids.snowflake_convert('events', 'id');
  CREATE TABLE logs (id bigint DEFAULT ids.snowflake_next()) PARTITION BY RANGE (id);
  SELECT ids.snowflake_maintain_partitions('logs', '1 day', '7 days');
  INSERT INTO events DEFAULT VALUES;
  INSERT INTO logs DEFAULT VALUES`);
assert.deepEqual((await db.query("SELECT logs.id > events.id AS later FROM logs, events")).rows, [{ later: true }]);
assert.deepEqual((await db.query("SELECT * FROM ids.snowflake_check()")).rows, []);

console.log("PGlite:", (await db.query("SHOW server_version")).rows[0], summary.rows[0]);
await db.close();
