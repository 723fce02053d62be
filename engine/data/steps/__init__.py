"""The preparation steps. Each takes a Dataset and returns a new one."""
