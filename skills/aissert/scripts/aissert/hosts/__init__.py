"""Each host turns one request into one reply. None knows a suite. Start at table.py."""
