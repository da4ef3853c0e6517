"""A fill: request, windows, engine, detail, blend. `pipeline.py` calls them in that order."""
