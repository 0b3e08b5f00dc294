"""The shop's own records, in the SQLite file that `SHOP_DB` names. It knows nothing of Leasehold.

Like many real systems it does not drop a repeated refund: ask twice, and it pays twice.
"""

import os
import sqlite3
from contextlib import closing
from typing import Any

_SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (tenant TEXT, id TEXT, cents INT, shipment TEXT, phone TEXT, UNIQUE (tenant, id));
CREATE TABLE IF NOT EXISTS refunds (id INTEGER PRIMARY KEY, tenant TEXT, order_id TEXT, cents INT, reference TEXT);
"""


def _execute(statement: str, *values: object) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(os.environ.get("SHOP_DB", "shop.db"))) as database, database:
        database.row_factory = sqlite3.Row
        database.executescript(_SCHEMA)
        return [dict(row) for row in database.execute(statement, values)]


def add_order(tenant: str, order: str, cents: int) -> None:
    _execute("INSERT INTO orders VALUES (?, ?, ?, 'packing', '+1 555 0100')", tenant, order, cents)


def find_order(tenant: str, order: str) -> dict[str, Any] | None:
    rows = _execute("SELECT id, cents, shipment, phone FROM orders WHERE tenant = ? AND id = ?", tenant, order)
    return rows[0] if rows else None


def set_shipment(tenant: str, order: str, state: str) -> bool:
    return bool(
        _execute("UPDATE orders SET shipment = ? WHERE tenant = ? AND id = ? RETURNING 1", state, tenant, order)
    )


def pay_back(tenant: str, order: str, cents: int, reference: str) -> dict[str, Any]:
    statement = "INSERT INTO refunds VALUES (NULL, ?, ?, ?, ?) RETURNING id, order_id, cents, reference"
    return _execute(statement, tenant, order, cents, reference)[0]


def refunds(tenant: str) -> list[dict[str, Any]]:
    return _execute("SELECT id, order_id, cents, reference FROM refunds WHERE tenant = ? ORDER BY id", tenant)
