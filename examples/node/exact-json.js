// Import this before the first query. Drizzle and Kysely fetch nested rows as JSON, in which
// node-postgres would round every ID. This makes it keep such integers as strings.
import { isInteger, parse } from "lossless-json";
import pg from "pg";

/** @param {string} digits */
const parseNumber = (digits) => (isInteger(digits) && !Number.isSafeInteger(+digits) ? digits : +digits);
for (const type of [pg.types.builtins.JSON, pg.types.builtins.JSONB]) {
  pg.types.setTypeParser(type, (text) => parse(text, null, parseNumber));
}
