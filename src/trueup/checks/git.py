"""What git knows about a folder. Without git, or outside a repository, it knows nothing."""

import os
import re
from collections.abc import Collection
from datetime import UTC, date, datetime
from io import BytesIO
from pathlib import Path

from .. import git

RECENT_COMMITS = 1000
_BLAMED = re.compile(r"^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(.*?)^filename ", re.M | re.S)


def run(folder: Path, *arguments: str, feed: str = "") -> str | None:
    """Git's output, or None if it failed. A check fetches nothing."""
    try:
        return os.fsdecode(git.run(folder, "-c", "protocol.allow=never", *arguments, feed=feed))
    except git.GitFailed:
        return None


def names(folder: Path, *arguments: str, feed: str = "") -> list[str]:
    return (run(folder, *arguments, feed=feed) or "").split("\0")[:-1]


def top_of(folder: Path) -> Path | None:
    """The top of the work tree, unless there is none or it ignores this folder."""
    top = run(folder, "rev-parse", "--show-toplevel")
    if not top:
        return None
    path = Path(top.removesuffix("\n")).resolve()
    return None if path != folder and run(folder, "check-ignore", ".") else path


def ignored(folder: Path, paths: Collection[str]) -> set[str]:
    feed = "".join(f"{path}\0" for path in paths)
    return set(names(folder, "check-ignore", "--no-index", "-z", "--stdin", feed=feed))


def deleted_lately(folder: Path) -> dict[str, str]:
    """Each deleted file, with the last commit that had it."""
    listed = run(folder, "rev-list", f"--max-count={RECENT_COMMITS}", "HEAD") or ""
    deleted = ("-r", "-z", "--relative", "--name-only", "--diff-filter=D")
    gone = dict.fromkeys(names(folder, "diff-index", "--cached", *deleted, "HEAD", "--"), "HEAD")
    commits, commit = set(listed.split()), ""
    for name in names(folder, "diff-tree", "--stdin", *deleted, feed=listed):
        if name in commits:
            commit = name
        else:
            gone.setdefault(name, f"{commit}^")
    return gone


def texts(folder: Path, versions: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """What each of these commits had at each path, if anything."""
    asked = [(commit, path) for commit, path in versions if "\n" not in path]
    feed = "".join(f"{commit}:./{path}\n" for commit, path in asked)
    answer = run(folder, "cat-file", "--batch=%(objectsize)", feed=feed) if asked else ""
    output, found = BytesIO(os.fsencode(answer or "")), {}
    for version in asked:
        if (size := output.readline().strip()).isdigit():
            found[version] = output.read(int(size) + 1).decode(errors="replace")
    return found


def changed_by(folder: Path, path: str, since: date) -> dict[int, date]:
    """For each line, a day after which it has not changed. History before `since` is not read.

    A line that came with a recent first commit, as in a shallow clone, may be of any age and
    is left out.
    """
    options = ("--incremental", "--no-textconv", "-w", f"--since={since} 00:00 +0000")
    days: dict[str, date | None] = {}
    lines: dict[int, date] = {}
    for commit, first, count, about in _BLAMED.findall(
        run(folder, "blame", *options, "--", path) or ""
    ):
        if stamp := re.search(r"^committer-time (\d+)", about, re.M):
            made = datetime.fromtimestamp(int(stamp[1]), UTC).date()
            days[commit] = None if "\nboundary\n" in about and made >= since else made
        if day := days.get(commit):
            lines |= dict.fromkeys(range(int(first), int(first) + int(count)), day)
    return lines


def line_written(folder: Path, path: str, line: int) -> float:
    """When the line was committed or, until it is, when its file was saved."""
    blamed = run(folder, "blame", "--porcelain", "--no-textconv", f"-L{line},{line}", "--", path)
    stamp = re.match(r"(?!0{40}).*?^committer-time (\d+)", blamed or "", re.M | re.S)
    return int(stamp[1]) if stamp else (folder / path).stat().st_mtime
