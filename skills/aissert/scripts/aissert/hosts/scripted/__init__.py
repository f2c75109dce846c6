"""A scripted model on loopback, which lets a real host run with no login, network or cost."""
