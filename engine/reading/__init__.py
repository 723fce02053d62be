"""One file to one typed table: bytes, then cells, then the table among them, then numbers, dates and text."""
