"""Question packs: typed decisions with probabilities, gated on accuracy and calibration."""
