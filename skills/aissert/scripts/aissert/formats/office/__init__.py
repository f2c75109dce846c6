"""Word, Excel and PowerPoint files, as the lines of text that a reader sees."""
