"""Reads cases in other tools' formats. Nothing here runs imported code or writes a file."""
