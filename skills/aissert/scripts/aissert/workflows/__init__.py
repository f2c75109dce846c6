"""What each command does, from typed options to an outcome. Nothing here prints or parses words."""
