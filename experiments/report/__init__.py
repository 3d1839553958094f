"""Tables and figures from records."""

from gpm.experiments.report.layout import Layout
from gpm.experiments.report.report import Report

__all__ = ["Layout", "Report"]
