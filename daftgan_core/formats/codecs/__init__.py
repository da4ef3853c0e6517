"""One module a format, each with `read(bytes) -> Source` and, if it can be written, `write(Output) -> bytes`."""
