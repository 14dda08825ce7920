"""The paths and commits that a source names. What may as well be prose is left alone."""

import re
from typing import NamedTuple

_WORD = re.compile(r"""`([^`]+)`|([^\s,;"'`<>，、。；（）]+)""")
_POSITION = re.compile(r"::.*|:L?\d[\d:L-]*$|#.*|(?<=\w):[A-Za-z_][\w.]*$")
# A URL, an issue, a ref or mail address, a host, a pattern, or a tally such as 12/12.
_ELSEWHERE = re.compile(
    r"(?i).*(?://|#\d+$|\w@|[*{}=$])|www\.|[\w.-]+\.(?:com|org|net|io|dev|ai|app|co)(?:/|$)"
    r"|[\d./%-]+$"
)
_COMMIT = re.compile(r"(?=.*\d)(?=.*[a-f])(?:[0-9a-f]{7,12}|[0-9a-f]{40})")
_IN_A_FOLDER = re.compile(r".*/(?:[^/]*\.[A-Za-z]\w{0,9})?")
_FILE = re.compile(
    r"(?![A-Z][a-z]+\.js$).+\.(?:md|rst|txt|py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|cs|cpp|sh|sql"
    r"|json|toml|ya?ml|csv|html|css|pdf)"
)


class Citations(NamedTuple):
    paths: list[str]
    commits: list[str]


def citations(source: str) -> Citations:
    words = [_bare(quoted or plain) for quoted, plain in _WORD.findall(source)]
    found = Citations([], [])
    for before, word in zip(["", *words], words, strict=False):
        said_to_be = before.lower() == "commit" or len(words) == 1
        if _COMMIT.fullmatch(word) or (said_to_be and re.fullmatch(r"[0-9a-f]{7,64}", word)):
            found.commits.append(word)
        elif not _ELSEWHERE.match(word):
            path = _POSITION.sub("", word).replace("\\", "/")
            alone = len(words) == 1 and "/" in path
            if alone or _IN_A_FOLDER.fullmatch(path) or _FILE.fullmatch(path):
                found.paths.append(path)
    return found


def _bare(word: str) -> str:
    """Without the punctuation of the sentence around it."""
    word = word.rpartition("](")[2].rstrip(".:!?)]").lstrip("([@")
    return re.sub(r"(?i)^(?:commit|git|file|path):(?!//)", "", word)
