"""Real servers on loopback, each started for a test and stopped after it."""
