"""What the fitted models say: impacts, tests and odd periods."""
