"""Runs the workloads of the benchmark and reports on them."""
