"""Checks that need more than Cargo. See docs/deployment.md."""
