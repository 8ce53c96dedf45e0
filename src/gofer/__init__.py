"""A tool-calling assistant on LangGraph."""

__version__ = "0.1.0"
