// Snowflake keys in node-postgres. It connects as the PG* variables say.
import assert from "node:assert/strict";
import console from "node:console";
import pg from "pg";

/** @typedef {{id: string, item: string}} Order */

const client = new pg.Client();
await client.connect();

/**
 * node-postgres gives a bigint as a string, which is exact. Keep it one, or use BigInt.
 * @param {string[]} items
 * @returns {Promise<Order[]>}
 */
async function insert(items) {
  const sql = "INSERT INTO node_orders (item) SELECT unnest($1::text[]) RETURNING id, item";
  return (await client.query(sql, [items])).rows;
}

/**
 * @param {string} expression
 * @param {Order[]} orders
 * @returns {Promise<number>} how many of the IDs come back exactly when sent as JSON
 */
async function countExactInJson(expression, orders) {
  const sql = `SELECT json_agg(${expression} ORDER BY id) AS ids FROM node_orders WHERE id = ANY ($1)`;
  /** @type {(string | number)[]} */
  const ids = (await client.query(sql, [orders.map(({ id }) => id)])).rows[0].ids;
  assert.equal(ids.length, orders.length);
  return orders.filter(({ id }, n) => BigInt(id) === BigInt(ids[n])).length;
}

await client.query(
  "CREATE TABLE IF NOT EXISTS node_orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), item text)",
);
const cups = Array.from({ length: 999 }, (_, n) => `cup ${n}`);
const orders = [...(await insert(["tea"])), ...(await insert(cups))];

// JSON.parse rounds a number above 2^53. Cast the ID to text, or use the js53 layout.
assert.equal(await countExactInJson("id::text", orders), orders.length);
const exactAsNumbers = await countExactInJson("id", orders);

console.log(
  `node-postgres: ${orders.length} exact IDs, from ${orders[0].id}; ${exactAsNumbers} exact as JSON numbers`,
);
await client.end();
