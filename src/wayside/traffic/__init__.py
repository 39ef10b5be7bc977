"""Traffic analyses, as pure functions from tables to tables."""
