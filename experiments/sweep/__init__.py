"""Running jobs: worker processes, launchers, restarts, and what is printed and logged."""
