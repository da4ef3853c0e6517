"""Drawing the document, and turning pointer events into strokes."""
