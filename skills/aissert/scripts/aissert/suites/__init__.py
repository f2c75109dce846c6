"""Each suite says which jobs are ready and scores a ledger. None knows a backend."""
