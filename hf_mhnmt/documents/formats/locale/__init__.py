"""JSON catalogues, and the messages that programs keep in them."""
