"""The verifiers. Each turns a `Request` into a `Verification`."""
