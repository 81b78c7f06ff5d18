"""The SQL order source, on SQLite and PostgreSQL."""

import sqlite3
from contextlib import closing

import pytest

from graph.errors import SetupError, UnavailableError

SCHEMA = """
CREATE TABLE buyers (id integer, who text, tel text, tg bigint);
CREATE TABLE sales (id integer, buyer integer, state text, placed date);
CREATE TABLE lines (sale integer, title text, units integer, cost numeric(10, 2));
INSERT INTO buyers VALUES (1, 'Ирина Пример', '8 (916) 000-11-22', 5000000001);
INSERT INTO sales VALUES (4412, 1, 'S', '2026-12-03');
INSERT INTO lines VALUES (4412, 'Свеча', 2, 1.25), (4412, 'Открытка', 1, 150);
"""
SELECT = """SELECT s.id AS number, state AS status, placed AS created_at, who AS name, tel AS phone, tg AS telegram_id,
title AS item, units AS quantity, units * cost AS line_total
FROM sales s JOIN buyers b ON b.id = s.buyer JOIN lines ON sale = s.id"""
MAPPING = f"""statuses.S = "shipped"
[sql]
order = '''{SELECT} WHERE s.id = :number'''
by_phone = '''{SELECT} WHERE tel LIKE :phone_like'''
by_telegram_id = '''{SELECT} WHERE tg = :telegram_id'''
"""


def create_sqlite_database(path, schema=SCHEMA):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(schema)
    return f"sqlite:///{path}"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return create_sqlite_database(tmp_path / "shop #1.db")
    import psycopg

    database_url = request.getfixturevalue("postgres_url")
    with psycopg.connect(database_url) as connection:
        connection.execute(SCHEMA)
    return database_url


async def test_custom_schema_is_read_through_mapping_queries(open_source, database_url):
    source = await open_source(database_url, MAPPING, shop_country="Россия")
    order = await source.get_order("№4412")

    assert order.status == "shipped"
    assert str(order.total).rstrip("0") == "152.5"
    assert order.customer.phone == "+79160001122"
    assert sorted(float(item.price) for item in order.items) == [1.25, 150]
    assert await source.find_by_phone("+79160001122") == [order]
    assert await source.find_by_telegram_id(5000000001) == [order]
    for invalid_id in ("WC-1", "9" * 30, "4412 OR 1=1"):
        assert await source.get_order(invalid_id) is None
    report = await source.build_report()
    assert "number: number" in report.columns
    assert "sql.all" in report.notes[0]


async def test_invalid_query_raises_setup_error_and_writes_nothing(open_source, database_url):
    for query, expected_message in {
        "SELECT id FROM nowhere WHERE id = :number": "nowhere",
        "SELEC id FROM sales WHERE id = :number": "syntax",
        "SELECT id FROM sales": "must use :number",
        "SELECT id FROM sales WHERE id = :id": "must use :number",
        "SELECT state FROM sales WHERE id = :number": "no column holds the order number",
        "DELETE FROM sales WHERE id <> :number RETURNING id": "read-?only",
    }.items():
        with pytest.raises(SetupError, match=expected_message) as error_info:
            await open_source(database_url, f'sql.order = "{query}"')
        assert "\n" not in str(error_info.value)
    source = await open_source(database_url, MAPPING)
    assert await source.get_order("4412")


async def test_slow_query_times_out_as_unavailable(open_source, database_url, monkeypatch):
    monkeypatch.setattr("storage.orders.sources.sql.DATABASE_TIMEOUT", 0.1)
    endless_query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    source = await open_source(
        database_url, f'sql.order = "SELECT id, ({endless_query}) FROM sales WHERE id = :number"'
    )
    with pytest.raises(UnavailableError, match=r"interrupted|timeout"):
        await source.get_order("4412")


async def test_unreachable_server_is_outage_and_missing_database_is_setup_error(open_source, postgres_server):
    source = await open_source("postgresql://shop:hunter2@127.0.0.1:1/shop", MAPPING)
    with pytest.raises(UnavailableError) as error_info:
        await source.get_order("4412")
    assert "hunter2" not in str(error_info.value)
    with pytest.raises(SetupError, match="does not exist"):
        await open_source(f"{postgres_server}/no_such_shop", MAPPING)


async def test_missing_file_queries_or_driver_raises_setup_error(open_source, tmp_path):
    with pytest.raises(SetupError, match="no file"):
        await open_source(f"sqlite:///{tmp_path}/none.db", MAPPING)
    with pytest.raises(SetupError, match=r"\[sql\]"):
        await open_source(create_sqlite_database(tmp_path / "shop.db"))
    with pytest.raises(SetupError, match="pymysql"):
        await open_source("mysql+pymysql://127.0.0.1:1/shop", MAPPING)


async def test_replaced_sqlite_file_is_read_and_invalid_value_reported_once(open_source, tmp_path):
    source = await open_source(create_sqlite_database(tmp_path / "shop.db"), MAPPING)
    assert (await source.get_order("4412")).created_at
    create_sqlite_database(tmp_path / "new.db", SCHEMA.replace("2026-12-03", "soon"))
    (tmp_path / "new.db").replace(tmp_path / "shop.db")

    assert (await source.get_order("4412")).created_at is None
    [problem] = await source.refresh_orders()
    assert "“soon” is not a date" in problem
    await source.get_order("4412")
    assert await source.refresh_orders() == []


@pytest.mark.parametrize("column", ["stat", '"stat"'])
async def test_query_with_unknown_column_raises_setup_error_that_names_it(open_source, database_url, column):
    with pytest.raises(SetupError, match=r"sql.order names a column that the database does not have.*stat"):
        await open_source(database_url, f"sql.order = 'SELECT id, {column} AS status FROM sales WHERE id = :number'")


async def test_double_quotes_in_identifier_and_string_are_preserved(open_source, database_url):
    query = """SELECT "id" AS "Order #", 'a "b"' AS status FROM "sales" WHERE id = :number"""
    source = await open_source(database_url, f"sql.order = '''{query}'''")
    assert (await source.get_order("4412")).status == 'a "b"'


async def test_column_renamed_at_runtime_is_reported_once(open_source, tmp_path):
    source = await open_source(create_sqlite_database(tmp_path / "shop.db"), MAPPING)
    create_sqlite_database(tmp_path / "new.db", SCHEMA.replace("state", "stage"))
    (tmp_path / "new.db").replace(tmp_path / "shop.db")
    for _ in range(2):
        with pytest.raises(UnavailableError):
            await source.get_order("4412")
    [problem] = await source.refresh_orders()
    assert "no such column: state" in problem
