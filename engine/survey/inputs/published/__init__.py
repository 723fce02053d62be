"""A table in which each row is an estimate that someone has already worked out."""
