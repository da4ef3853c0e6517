"""Text, date stamps and captions."""
