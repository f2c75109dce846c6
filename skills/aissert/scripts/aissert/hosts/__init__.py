"""Each backend turns one job into one reply. None knows a suite."""
