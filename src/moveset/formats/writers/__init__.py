"""A chart as text: an outline, SCXML, a Mermaid diagram, or Python classes.

Each form's module has `write(chart, report)`, which adds what the form cannot hold to `report`.
"""
