"""What the tests run against: real Leasehold processes, served apps, and a proxy that loses replies."""
