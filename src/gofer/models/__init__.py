"""Choosing and calling models."""
