"""Our lines in .gitignore and its kin, added so that taking them out gives back the same bytes."""

from collections.abc import Callable, Sequence


def pattern(path: str) -> str:
    return "/" + "".join(f"\\{char}" if char in "*?[\\" else char for char in path)


def with_lines(content: bytes, wanted: Sequence[str], purpose: str) -> bytes:
    present = {line.strip().lstrip(b"/") for line in content.splitlines()}
    missing = [line for line in wanted if line.encode().lstrip(b"/") not in present]
    if not missing:
        return content
    end = b"\r\n" if b"\r\n" in content else b"\n"
    # One line end, whether that leaves a blank line or only finishes the user's last.
    return (
        content + end * bool(content) + end.join([_title(purpose), *map(str.encode, missing), b""])
    )


def without_lines(content: bytes, purpose: str, is_ours: Callable[[str], bool]) -> bytes:
    """Lines that someone has added below ours stay."""
    lines = content.splitlines(keepends=True)
    for start in reversed(range(len(lines))):
        if lines[start].rstrip() != _title(purpose):
            continue
        end = start + 1
        while end < len(lines) and is_ours(lines[end].decode(errors="replace").rstrip()):
            end += 1
        del lines[start:end]
        if start and (start == len(lines) or not lines[start - 1].strip()):
            lines[start - 1] = lines[start - 1].removesuffix(b"\n").removesuffix(b"\r")
            lines = [line for line in lines if line]
            return without_lines(b"".join(lines), purpose, is_ours)
    return b"".join(lines)


def _title(purpose: str) -> bytes:
    return f"# trueup: {purpose}".encode()
