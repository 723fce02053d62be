"""Several markets in one model. It has the same rooms as the analysis of one series, and builds on them."""
