"""The official MCP conformance suite. scripts/test-conformance runs it."""
