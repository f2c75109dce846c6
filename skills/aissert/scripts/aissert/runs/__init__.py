"""Runs jobs and keeps their replies: the run folder, the ledger and the scheduler."""
