"""How a chart runs.

`run` holds all that changes. `emit` turns the plan into Python source, and `program` keeps what
has been compiled. The other modules are the steps that cannot be known in advance.
"""
