"""The binary among real services: scripts/test-production."""
