"""The floating-point filter: fast enclosures of every score, which may be wide but never wrong."""
