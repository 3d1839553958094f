"""The command: jobs, sweeps, records and reports."""
