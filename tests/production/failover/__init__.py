"""Leasehold under load, while Patroni replaces the primary or PgBouncer stands before it."""
