"""What every room uses: array types, problems, the cache and safe saving."""
