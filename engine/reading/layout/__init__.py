"""Cells to a table: its header, and which rows are data."""
