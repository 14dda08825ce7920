"""Starting a short process quickly."""

import sys


def import_msgspec_alone() -> None:
    """It loads typing_extensions if that is there, which takes as long as a hook's own work."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            __import__("msgspec")
        finally:
            del sys.modules["typing_extensions"]
