"""Words and numbers as people type and read them."""
