"""A seeded, simulated city for the demo, tests and benchmarks."""
