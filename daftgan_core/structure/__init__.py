"""What a removal can take in large pieces: repeats, planes in perspective, blank paper, or a second photo."""
