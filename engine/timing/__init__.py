"""The one calendar: periods, their labels, and reading dates."""
