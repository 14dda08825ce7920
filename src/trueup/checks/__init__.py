"""Controls, and the scans that find rot in any repository."""

from .controls import Control, FileControl, Finding, Group, Level
from .registry import CONTROLS, FILE_CONTROLS
from .render import as_annotations, as_text
from .report import Report
from .running import check_files
from .workspace import NotScanned

__all__ = [
    "CONTROLS",
    "FILE_CONTROLS",
    "Control",
    "FileControl",
    "Finding",
    "Group",
    "Level",
    "NotScanned",
    "Report",
    "as_annotations",
    "as_text",
    "check_files",
]
