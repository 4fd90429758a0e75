"""Word files: the package, the runs of a paragraph, and the reader."""
