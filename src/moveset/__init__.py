"""Hierarchical state machines for games."""
