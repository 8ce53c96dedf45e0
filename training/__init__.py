"""The data and the recipe for pocket's adapter. docs/pocket.md says how to run it."""
