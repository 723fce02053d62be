"""Estimates as tables, figures, findings and checks."""
