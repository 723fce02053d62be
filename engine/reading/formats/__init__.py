"""Bytes to cells, with one reader for each format."""
