"""The HTTP server of `mhnmt serve`. It keeps every request in memory, and writes none to disk or to a log."""
