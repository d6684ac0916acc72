import { relations, sql } from "drizzle-orm";
import { bigint, pgTable, text } from "drizzle-orm/pg-core";

export const customers = pgTable("customers", {
  id: bigint({ mode: "bigint" }).primaryKey().default(sql`ids.snowflake_next()`),
});

export const orders = pgTable("orders", {
  id: bigint({ mode: "bigint" }).primaryKey().default(sql`ids.snowflake_next()`),
  customerId: bigint({ mode: "bigint" }).references(() => customers.id),
  item: text(),
});

export const ordersOfCustomer = relations(customers, ({ many }) => ({ orders: many(orders) }));
export const customerOfOrder = relations(orders, ({ one }) => ({
  customer: one(customers, { fields: [orders.customerId], references: [customers.id] }),
}));
