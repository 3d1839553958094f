"""`main` runs the `gpm` command, from a shell or from a notebook."""

from gpm.experiments.cli.command import main

__all__ = ["main"]
