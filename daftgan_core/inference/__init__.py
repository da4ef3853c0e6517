"""Running long work: progress, cancelling and threads."""
