"""Durable functions: ordinary async code on top of the planner protocol, replayed against its task's log."""
