"""Engines draw a small picture of a filled window. Each imports its runtime only when it is loaded."""
