"""Machines as text: outlines, enums and other tools' files, to a chart and back."""
