"""A fill: views, windows, plans, steps, result. `pipeline.py` runs them in that order."""
