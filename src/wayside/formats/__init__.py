"""Bytes to typed rows and back. Nothing here opens a file or a socket."""
