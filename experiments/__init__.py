"""The command: jobs, sweeps, records and reports.

Imports go one way: cli -> sweep -> (measure, report), and baselines -> measure -> tasks. All of them use the modules
beside this one.
"""
