"""`python -m gpm` is the `gpm` command."""

from gpm.experiments.command import main

if __name__ == "__main__":
    main()
