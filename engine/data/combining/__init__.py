"""From several files and sheets to one table."""
