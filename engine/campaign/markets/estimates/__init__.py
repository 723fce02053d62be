"""Extra counts in total and in each market."""
