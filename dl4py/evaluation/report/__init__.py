"""`report.html`: a run explained in one file that opens offline."""

from dl4py.evaluation.report.facts import Examples, Result, RunReport
from dl4py.evaluation.report.page import write_report

__all__ = ["Examples", "Result", "RunReport", "write_report"]
