"""A dialog for each preparation step, and for each choice about a file."""
