"""What the window shows and proposes about the data."""
