"""A chart as text: an outline, SCXML, a Mermaid diagram, or Python classes."""
