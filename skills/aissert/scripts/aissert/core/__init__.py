"""What the layers pass each other, and the few effects that they all need."""
