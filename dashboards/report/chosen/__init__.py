"""A figure or a table by the factors that its author chooses, for `plot`, `table` and the notebook."""
