"""Writing a machine: `State`, `Machine` and `Rules`, and how their classes become a chart."""
