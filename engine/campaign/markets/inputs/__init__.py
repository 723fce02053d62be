"""From prepared records to periods by markets."""
