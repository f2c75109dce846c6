"""Cases in other tools' formats, to import or to run where they lie.

Nothing here runs their code or writes a file."""
