"""A folder of photos: pairing, running, resuming and reporting."""
