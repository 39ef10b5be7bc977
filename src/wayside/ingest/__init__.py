"""The way in: files and requests, through one writer, to its followers."""
