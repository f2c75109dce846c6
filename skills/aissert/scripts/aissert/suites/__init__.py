"""Each suite loads its files, plans its run and scores a recording."""
