"""Signs that the data would give a wrong number. Each gives a doubt, which stops a run until the user confirms it."""
