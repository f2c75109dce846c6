"""The seeded fault test: the real command, a model that misbehaves, kills and a full disk."""
