"""The command line: from the arguments that people type to a list of jobs."""
