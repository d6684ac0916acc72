// Snowflake keys in Kysely's nested queries. It connects as the PG* variables say.
import assert from "node:assert/strict";
import console from "node:console";
import { Kysely, PostgresDialect, sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/postgres";
import pg from "pg";
import "./exact-json.js";

/** @typedef {{id: import("kysely").Generated<string>, item: string}} Order */

/** @type {Kysely<{kysely_orders: Order}>} */
const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool() }) });
await db.schema
  .createTable("kysely_orders")
  .ifNotExists()
  .addColumn("id", "bigint", (column) => column.primaryKey().defaultTo(sql`ids.snowflake_next()`))
  .addColumn("item", "text")
  .execute();

const cups = Array.from({ length: 1000 }, (_, n) => ({ item: `cup ${n}` }));
const ids = (await db.insertInto("kysely_orders").values(cups).returning("id").execute()).map(({ id }) => id);
const newOrders = db.selectFrom("kysely_orders").select("id").where("id", "in", ids).orderBy("id");
const { orders } = await db.selectNoFrom(jsonArrayFrom(newOrders).as("orders")).executeTakeFirstOrThrow();
assert.deepEqual(orders.map(({ id }) => String(id)), ids, "nested IDs were rounded");

const inArray = await sql`SELECT ARRAY[to_jsonb(${ids[0]}::bigint), NULL] AS ids`.execute(db);
assert.deepEqual(inArray.rows, [{ ids: [ids[0], null] }]);

console.log(`Kysely: ${ids.length} exact nested IDs, from ${ids[0]}`);
await db.destroy();
