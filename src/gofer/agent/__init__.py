"""The graph that runs one turn."""
