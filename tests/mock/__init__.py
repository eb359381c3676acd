"""The mock driver's cases are run from here."""
