"""One reader for each format of corpus file."""
