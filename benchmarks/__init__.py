"""Wayside beside PostgreSQL, Solr and plain ClickHouse. Run `python -m benchmarks --help`."""
