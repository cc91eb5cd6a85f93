"""From users' hooks, guards and helpers to source that works on columns."""
