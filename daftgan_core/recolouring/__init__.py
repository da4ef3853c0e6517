"""Changing the colour of what is under a mask, and keeping the thing itself."""
