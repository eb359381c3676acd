"""Times the same work on several contenders. docs/benchmarks.md describes the method."""
