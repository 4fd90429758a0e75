"""How each language spells, as `training/build_letter_tables.py` counts it."""
