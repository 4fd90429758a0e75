"""Translate one column of a data set, and leave the rest of it as it is."""
