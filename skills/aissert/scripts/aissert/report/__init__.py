"""Gates and renderers, shared by every suite."""
