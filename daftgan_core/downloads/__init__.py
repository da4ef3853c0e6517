"""Models that others publish: what they are, where they are kept, and how they get there."""
