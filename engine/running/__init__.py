"""The ways in: one run, a batch, and repeats by region or outcome."""
