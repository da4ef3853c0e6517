"""The `daftgan` command. One module a subcommand; each loads its libraries only when run."""
