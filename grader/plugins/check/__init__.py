"""`grader check`: finds a plugin's faults before a class does."""

from grader.plugins.check.report import Report, check_plugin, record_keys

__all__ = ["Report", "check_plugin", "record_keys"]
