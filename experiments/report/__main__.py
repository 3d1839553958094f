"""`python -m gpm.experiments.report` is the `gpm-report` command."""

from gpm.experiments.report.command import main

main()
