"""Fills a database with copies of a real task, knowing as little of the schema as it can."""

import json
import re

from .services import Database

# These hold what is under way, rather than what a task is. A trigger fills the last.
TRANSIENT = ("outbox", "deliveries", "slots", "turns", "unstarted", "labels")
# The part of a UUIDv7 that is its time. A copy has another time in each of its ids, and keeps the random part.
TIME_OF_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7[0-9a-f]{3}-)")

COLUMNS = """
SELECT json_object_agg(table_name, columns) FROM (
    SELECT table_name, json_object_agg(column_name, udt_name) AS columns
    FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = current_schema() AND table_type = 'BASE TABLE'
        AND is_generated = 'NEVER' AND is_identity = 'NO'
    GROUP BY table_name
) AS tables
"""


def clone(database: Database, task: str, copies: int, only: dict[str, dict[str, str]] | None = None) -> None:
    """Copies all rows of a task that is final or parked. The copies' ids lead up to its own, a millisecond apart.

    `only` picks the tables, each with SQL for the columns to change. That may use `original` and `copy.age`.
    """
    end_ms = int(task.replace("-", "")[:12], 16)
    for table, columns in json.loads(database.sql(COLUMNS)).items():
        key = "id" if table == "tasks" else "task_id"
        if key not in columns or table in TRANSIENT or (only and table not in only):
            continue
        originals = f"{table} WHERE {key} = '{task}'"
        rows = json.loads(database.sql(f"SELECT coalesce(json_agg({table}), '[]') FROM {originals}"))
        if not rows:
            continue
        values = []
        for column, kind in columns.items():
            value = (only or {}).get(table, {}).get(column, f'original."{column}"')
            for old_time in {found for row in rows for found in TIME_OF_ID.findall(str(row[column]))}:
                value = f"replace({value}::text, '{old_time}', copy.time)::{kind}"
            values.append(value)
        # The lateral join adds the rows copy by copy, which is the order of the indexes.
        database.sql(f"""
            WITH original AS MATERIALIZED (SELECT * FROM {originals})
            INSERT INTO {table} ({", ".join(f'"{column}"' for column in columns)})
            SELECT rows.* FROM (
                SELECT overlay(lpad(to_hex(ms), 12, '0') PLACING '-' FROM 9 FOR 0) AS time, {end_ms} - ms AS age
                FROM generate_series({end_ms - copies}, {end_ms - 1}) AS ms OFFSET 0
            ) AS copy, LATERAL (SELECT {", ".join(values)} FROM original OFFSET 0) AS rows
        """)


def settle(database: Database) -> None:
    """Does now what Postgres would otherwise do about the copies in the timed part."""
    database.sql("VACUUM ANALYZE; CHECKPOINT;")
