"""From prepared records to a checked series."""
