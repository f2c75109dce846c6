"""Scenarios: a task, a script for the model, and an oracle on what the agent really did."""
