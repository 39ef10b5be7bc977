"""Event tables and derived tables, in embedded ClickHouse."""
