"""A repository's suites, as `aissert ci` reads, picks and sums them up."""
