"""The upgrade of format 0001, which stored a grant as a bare order number and allowed a phone several holders."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from graph.domain.order import Order
from storage.db.database import DATABASE_FILE_NAME
from storage.db.store import open_store
from storage.orders.signed_links import OrderLink
from storage.repositories import ownership, tickets
from tests.scenarios.faults.samples import SAMPLES_DIRECTORY, copy_to_postgres, write_sqlite_files

ENVIRONMENT = json.loads((SAMPLES_DIRECTORY / "0001/environment.json").read_text(encoding="utf-8"))
CUSTOMER_ID = 5006  # whose ticket records order 41001
PHONE, PHONE_HOLDER_ID = "+79160041000", 5005


@pytest.fixture
async def database(unmigrated_database_url, tmp_path):
    write_sqlite_files("0001", tmp_path)
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE_NAME)) as connection, connection:
        statement = "UPDATE customers SET granted = ?, phone = ? WHERE id = ?"
        connection.execute(statement, ('["41001","50000"]', PHONE, CUSTOMER_ID))
    if unmigrated_database_url:
        await copy_to_postgres("0001", tmp_path, unmigrated_database_url)
    async with open_store(tmp_path, unmigrated_database_url) as store:
        yield store.database


async def test_upgrade_binds_numbers_and_links_to_their_orders_and_phone_to_last_holder(database):
    sample_time = datetime.fromtimestamp(ENVIRONMENT["created_at"], UTC)
    [recorded_order] = [Order(**fields) for fields in ENVIRONMENT["orders"] if fields["number"] == "41001"]
    granted_orders = [recorded_order, Order(number="50000", created_at=sample_time - timedelta(days=30))]
    later_orders = [
        Order(number="41001", created_at=sample_time),
        Order(number="50000", created_at=sample_time + timedelta(days=2)),
    ]

    def read_proof(transaction):
        next_year = (sample_time + timedelta(days=365)).timestamp()
        links = [OrderLink(order.number) for order in granted_orders]
        link_grants = [ownership.record_opened_link(transaction, link, next_year) for link in links]
        return link_grants, *(tickets.get_customer(transaction, key) for key in (CUSTOMER_ID, PHONE_HOLDER_ID))

    link_grants, customer, phone_holder = await database.run_write(read_proof)
    for grant, granted_order, later_order in zip(customer.order_grants, granted_orders, later_orders, strict=True):
        assert grant.matches_order(granted_order)
        assert not grant.matches_order(later_order)
    assert link_grants == customer.order_grants
    assert (customer.phone, phone_holder.phone) == (None, PHONE)
