"""A service's own tables: the join, the order, the starting state, and what is saved."""
