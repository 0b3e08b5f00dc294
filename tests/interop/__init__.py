"""Leasehold against what the makers of outside protocols wrote."""
