"""What a model can call: the built-in tools, the user's own, and MCP servers."""
