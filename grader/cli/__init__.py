"""The `grader` command. `main.COMMANDS` says which module holds each subcommand."""
