// Import this before the first query. Drizzle and Kysely fetch nested rows as JSON, in which
// node-postgres would round every ID. This makes it keep such integers as strings.
import { isInteger, parse } from "lossless-json";
import pg from "pg";
import { parse as parseArray } from "postgres-array";

// The OIDs of json and jsonb, and of their arrays.
for (const [type, arrayType] of [[114, 199], [3802, 3807]]) {
  pg.types.setTypeParser(type, (text) => parse(text, null, {
    parseNumber: (digits) => (isInteger(digits) && !Number.isSafeInteger(+digits) ? digits : +digits),
    onDuplicateKey: ({ newValue }) => newValue,
  }));
  pg.types.setTypeParser(arrayType, (text) => parseArray(text, pg.types.getTypeParser(type)));
}
