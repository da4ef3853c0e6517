"""Making the mask for the user: selecting an object, and finding dust."""
