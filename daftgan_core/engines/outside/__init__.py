"""Networks that others publish, behind our windows and detail stage."""
