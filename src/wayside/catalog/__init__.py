"""Small, changing, transactional data, in SQLite."""
