"""Running, timing and checking one job, and writing its result. This runs in the worker process."""
