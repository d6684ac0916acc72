"""The manual's recipe for SQLAlchemy."""

import runpy

import pytest
from sqlalchemy import BigInteger, NullPool, create_engine, func
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from support import documented, holds, save, without

pytestmark = pytest.mark.usefixtures("native")
KEY = documented("clients", "SQLAlchemy", "python")


def insert_messages(key: str, channel_is_in_key: bool) -> None:
    save("recipe.py", key)
    imported = {"BigInteger": BigInteger, "func": func, "Mapped": Mapped}
    recipe = runpy.run_path("recipe.py", imported | {"mapped_column": mapped_column})

    class Base(DeclarativeBase):
        pass

    class Message(Base):
        __tablename__ = "messages"
        channel_id: Mapped[int] = mapped_column(primary_key=channel_is_in_key)
        body: Mapped[str | None]
        id: Mapped[int] = recipe["id"]

    engine = create_engine("postgresql+psycopg://", poolclass=NullPool)
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        session.add_all(Message(channel_id=n) for n in range(9))


@pytest.mark.parametrize("channel_is_in_key", [True, False])
def test_the_database_fills_the_key(channel_is_in_key: bool) -> None:
    insert_messages(KEY, channel_is_in_key)
    assert holds("count(*) = 9 AND min(id) > 2 ^ 53 FROM messages")


def test_a_key_of_two_columns_needs_the_sentinel() -> None:
    with pytest.raises(AssertionError, match="^$"):
        insert_messages(without(KEY, "insert_sentinel"), channel_is_in_key=True)
