"""The fact pipeline: golden sets, the extractor, the two judges and their canary."""
