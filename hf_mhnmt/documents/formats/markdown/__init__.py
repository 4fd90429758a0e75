"""Markdown and MDX. markdown-it-py says what everything is, and the text is cut at those places."""
