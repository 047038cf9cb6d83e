"""Truth tables, logic, automata and trained layers to networks."""
