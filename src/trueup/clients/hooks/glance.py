"""A quick look at the store, to learn whether an edit is worth opening memory for.

`Checkout` and `Store` know all of this, but importing them takes longer than an edit may wait.
Nothing that is read here is shown to anyone.
"""

import os

from ..shapes import HookCall

_LATEST_MENTION = """
    SELECT r.pos FROM search CROSS JOIN heads r CROSS JOIN events e
    WHERE search MATCH ? AND r.pos = search.rowid AND r.namespace = 'facts' AND e.pos = r.pos
    AND instr(e.event, ?) ORDER BY search.rowid DESC LIMIT 1
"""
_TOLD = "SELECT value FROM notes WHERE topic = 'files-told' AND key = ?"
LOCK_WAIT_SECONDS = 1


class Place:
    __slots__ = ("root", "store")

    def __init__(self, root: str, store: str) -> None:
        self.root, self.store = root, store

    def relative(self, path: str) -> str:
        """Empty for a file outside the project."""
        real, start = os.path.realpath(path), os.path.join(self.root, "")
        return real.removeprefix(start).replace(os.sep, "/") if real.startswith(start) else ""


def locate(start: str) -> Place | None:
    """The nearest project."""
    for root in _upwards(os.path.realpath(start)):
        store = _store_of(root)
        signs = f"{root}/.trueup/config.toml", f"{store}/log.db", f"{root}/.trueup/journal"
        if any(map(os.path.exists, signs)):
            return Place(root, store)
    return None


def conversation_of(hook: HookCall) -> str:
    name = hook.session_id or hook.client
    return (f"{name} {hook.subagent_id}" if hook.subagent_id else name)[:200]


def may_be_cited(place: Place, hook: HookCall) -> bool:
    """Whether a fact has one of the files' names, and is newer than what was last shown."""
    paths = {path for edit in hook.edits if (path := place.relative(edit.path))}
    log, sessions = f"{place.store}/log.db", f"{place.store}/sessions.db"
    if os.environ.get("TRUEUP_DATABASE_URL") or not all(map(os.path.exists, (log, sessions))):
        return bool(paths)
    import json
    import sqlite3

    from ...kernel.terms import query_terms

    def first(file: str, sql: str, *values: str) -> str:
        database = sqlite3.connect(file, LOCK_WAIT_SECONDS)
        try:
            return str((database.execute(sql, values).fetchone() or [""])[0])
        finally:
            database.close()

    try:
        for path in paths:
            name = path.rpartition("/")[2]
            terms = " ".join(f'"{term}"' for term in query_terms(name))
            if terms and (latest := first(log, _LATEST_MENTION, terms, name)):
                told = first(sessions, _TOLD, f"{place.root} {conversation_of(hook)}")
                if json.loads(told or "{}").get(path, 0) < int(latest):
                    return True
    except sqlite3.Error:
        return True  # Memory can say what is wrong.
    return False


def _upwards(folder: str) -> list[str]:
    above = os.path.dirname(folder)
    return [folder, *(_upwards(above) if above != folder else ())]


def _store_of(root: str) -> str:
    for top in _upwards(root):
        git = os.path.join(top, _read(f"{top}/.git").removeprefix("gitdir: ") or ".git")
        if os.path.exists(f"{git}/HEAD"):
            common = os.path.realpath(os.path.join(git, _read(f"{git}/commondir")))
            inside = root[len(top) :].strip(os.sep).replace(os.sep, "%")
            return os.path.join(common, "trueup", *(("projects", inside) if inside else ()))
    return os.path.join(root, ".trueup", "local")


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
