"""From prepared records to a coded sample and its design."""
