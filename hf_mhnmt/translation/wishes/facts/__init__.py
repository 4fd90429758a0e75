"""What a translation must keep: numbers, units, times, dates, names, and which way round things are."""
