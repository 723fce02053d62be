"""Regions and counties: each one's direct estimates, pooled with the others, and ranked."""
