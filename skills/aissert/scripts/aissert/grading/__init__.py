"""Graders: evidence in; requests for the judges, and verdicts, out."""
