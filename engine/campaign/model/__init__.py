"""The count models and their fits."""
