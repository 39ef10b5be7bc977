"""The vocabulary that every layer shares: streams, plates, clocks and errors."""
