"""`verify`: deterministic checks of a skill's package and scripts."""
