"""Did the campaign work? Counts over time against exposures."""
