"""The outcome of a check."""

import msgspec

from .controls import Finding, Level
from .workspace import NotScanned


class Report(msgspec.Struct, frozen=True):
    findings: list[Finding]
    scanned: list[str]
    not_scanned: list[NotScanned]
    # Whether the log was scanned too.
    log: bool = False

    def fails(self, *, strict: bool = False) -> bool:
        return any(strict or finding.level is Level.ERROR for finding in self.findings)
