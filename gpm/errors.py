"""The errors that a caller can mend. Their messages are written to be shown as they are."""


class GpmError(Exception):
    """The base of every error that gpm raises on purpose."""


class InputError(GpmError, ValueError):
    """The data or an argument is wrong, or past a stated limit."""


class PlanError(GpmError, ValueError):
    """A plan has an unknown field, a bad value, or a field that the job would ignore."""


class BudgetError(GpmError, MemoryError):
    """The smallest piece of the work does not fit the memory budget."""
