"""Snowflake keys in SQLAlchemy. It connects as the PG* variables say."""

from sqlalchemy import BigInteger, create_engine, event, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "sqlalchemy_orders"

    shop_id: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(
        BigInteger,
        primary_key=True,
        # With True, the DDL would say BIGSERIAL and drop the default.
        autoincrement=False,
        # A key of several columns needs this.
        insert_sentinel=True,
        # "monotonic" lets add_all() tell which ID is whose, without a statement for each row.
        server_default=func.ids.snowflake_next(monotonic=True),
    )
    item: Mapped[str]


def main() -> None:
    # PgBouncer before 1.21 has no prepared statements in transaction mode.
    engine = create_engine("postgresql+psycopg://", connect_args={"prepare_threshold": None})
    Base.metadata.create_all(engine)
    statements: list[object] = []
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call))

    with Session(engine) as session, session.begin():
        orders = [Order(shop_id=n % 3, item=f"cup {n}") for n in range(101)]
        session.add(orders[0])
        session.flush()
        session.add_all(orders[1:])
        session.flush()
        assert len(statements) == 2

        stored = {row.id: row.item for row in session.execute(select(Order.id, Order.item))}
        assert all(stored[order.id] == order.item for order in orders)
        assert min(stored) > 2**53, "these are not snowflake IDs"
        print(f"SQLAlchemy: {len(orders)} exact IDs, from {orders[0].id}")


if __name__ == "__main__":
    main()
