"""What to do next: another budget, a forecast, and quitters. It adds to a finished report."""
