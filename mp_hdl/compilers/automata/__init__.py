"""State machines and regular expressions, as networks that take a sample at every tick."""
