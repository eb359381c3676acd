"""Turns the registry into headers and C sources. `model` and `parse` read; every other module writes one product."""
