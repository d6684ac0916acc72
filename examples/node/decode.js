// Prints the time of each ID that it is given, in any layout. It connects as the PG* variables say.
import console from "node:console";
import { argv } from "node:process";
import pg from "pg";

const client = new pg.Client();
await client.connect();

const { rows: [{ epoch, ids_per_tick, tick_ms }] } = await client.query(`
  SELECT epoch, ids_per_tick, 1000 * extract(epoch FROM ids.snowflake_time(ids_per_tick) - epoch) AS tick_ms
  FROM ids.snowflake_layout_info(), LATERAL (SELECT ids.snowflake_max(epoch) + 1 AS ids_per_tick) first_tick`);
await client.end();

/** @param {string | bigint} id */
const timeOf = (id) => new Date(epoch.getTime() + Number(BigInt(id) / BigInt(ids_per_tick)) * Number(tick_ms));

for (const id of argv.slice(2)) console.log(timeOf(id).toISOString());
