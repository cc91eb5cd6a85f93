"""Benchmarks. Each topic is a module with `run() -> list[Table]`; see `__main__`."""
