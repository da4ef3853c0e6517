"""Making the mask for the user: from a click, from words, or from the dust on a sensor."""
