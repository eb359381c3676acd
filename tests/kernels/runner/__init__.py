"""Runs kernel cases: small kernels with known results. docs/development.md describes the files."""
