"""The side of an app that dials out to workers."""
