"""The tables, figures and sentences that only markets have."""
