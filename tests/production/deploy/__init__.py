"""The files of deploy/, read by the tools that they are for: scripts/check-deploy."""
