"""One HTML page, with its figures and tables as files, from run folders alone."""

from gdlbench.report.build import key_figures, write_report

__all__ = ["key_figures", "write_report"]
