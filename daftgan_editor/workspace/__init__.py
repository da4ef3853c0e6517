"""The open document, and the threads that fill, load and save it."""
