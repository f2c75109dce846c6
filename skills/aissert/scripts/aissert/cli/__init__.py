"""Arguments in, exit code out. A command's module is imported only when it runs."""
