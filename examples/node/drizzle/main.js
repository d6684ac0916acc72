// Snowflake keys in Drizzle. It connects as the PG* variables say, to the database "drizzle_shop", which
// must have the extension in the schema "ids".
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import console from "node:console";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { URL } from "node:url";
import { inArray } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { bigint, pgTable } from "drizzle-orm/pg-core";
import "../exact-json.js";
import * as schema from "./schema.js";

const { customers, orders } = schema;

// A database of its own, because `push` drops the tables that schema.js doesn't have.
const url = "postgresql:///drizzle_shop";

/**
 * drizzle-kit exits with 0 even when a statement fails, so its callers read what it prints.
 * @param {string[]} args
 * @returns {string}
 */
function drizzleKit(...args) {
  return execFileSync("../node_modules/.bin/drizzle-kit", [...args, "--dialect=postgresql", `--url=${url}`], {
    cwd: new URL(".", import.meta.url),
    encoding: "utf8",
  });
}

assert.match(drizzleKit("push", "--schema=schema.js"), /Changes applied/);
assert.match(drizzleKit("push", "--schema=schema.js"), /No changes detected/);

const db = drizzle(url, { schema });
const [customer] = await db.insert(customers).values({}).returning();
const cups = Array.from({ length: 1000 }, (_, n) => ({ customerId: customer.id, item: `cup ${n}` }));
const inserted = await db.insert(orders).values(cups).returning();
const ids = inserted.map(({ id }) => id);
assert.equal(await db.$count(orders, inArray(orders.id, ids)), 1000);

const nested = await db.query.customers.findFirst({ with: { orders: { orderBy: orders.id } } });
assert.deepEqual(nested?.orders, inserted, "nested IDs were rounded");

// JSON.stringify refuses a BigInt, and a browser would round a number.
const body = JSON.stringify(nested, (_, value) => (typeof value === "bigint" ? String(value) : value));
assert.deepEqual(JSON.parse(body).orders[0], { id: `${ids[0]}`, customerId: `${customer.id}`, item: "cup 0" });

// `pull` keeps the default, but writes mode: "number". Change that to "bigint".
const out = mkdtempSync(join(tmpdir(), "drizzle-"));
drizzleKit("pull", `--out=${out}`);
const pulled = readFileSync(join(out, "schema.ts"), "utf8");
rmSync(out, { recursive: true });
assert.match(pulled, /id: bigint\(\{ mode: "number" \}\)\.default\(sql`ids\.snowflake_next\(\)`\)/);
assert.doesNotMatch(pulled, /snowflake_(mark|status)/);

// Left as it is, it rounds the IDs, which then find no row or the wrong one.
const asPulled = pgTable("orders", { id: bigint({ mode: "number" }) });
const rounded = (await db.select().from(asPulled)).map(({ id }) => id ?? 0);
const foundAsNumbers = await db.$count(asPulled, inArray(asPulled.id, rounded));
assert.ok(foundAsNumbers < 100);

console.log(`Drizzle: ${ids.length} exact IDs, from ${ids[0]}; ${foundAsNumbers} found with mode "number"`);
await db.$client.end();
