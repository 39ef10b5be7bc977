"""The ways to ask: plate search and guarded SQL."""
