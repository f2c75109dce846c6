"""The verifiers. Each turns a `VerifyRequest` into a `Verification`."""
