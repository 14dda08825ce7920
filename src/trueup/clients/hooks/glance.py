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
    __slots__ = ("link", "root", "store")

    def __init__(self, root: str, store: str, link: str) -> None:
        self.root, self.store, self.link = root, store, link

    @property
    def is_served(self) -> bool:
        """Whether memory is in a team's database or on a server, where no glance reaches."""
        return bool(os.environ.get("TRUEUP_DATABASE_URL")) or os.path.exists(self.link)

    @property
    def asked(self) -> str:
        """For such memory: a file of the edits that it was asked about since the last prompt."""
        return f"{self.store}/edits-asked"

    def relative(self, path: str) -> str:
        """Empty for a file outside the project."""
        real, start = os.path.realpath(path), os.path.join(self.root, "")
        return real.removeprefix(start).replace(os.sep, "/") if real.startswith(start) else ""


def locate(start: str) -> Place | None:
    """The nearest project."""
    for root in _upwards(os.path.realpath(start)):
        place = _place_at(root)
        signs = f"{root}/.trueup/config.toml", f"{place.store}/log.db", f"{root}/.trueup/journal"
        if any(map(os.path.exists, (*signs, place.link))):
            return place
    return None


def conversation_of(hook: HookCall) -> str:
    name = hook.session_id or hook.client
    return (f"{name} {hook.subagent_id}" if hook.subagent_id else name)[:200]


def edited(place: Place, hook: HookCall) -> list[str]:
    return list(dict.fromkeys(path for edit in hook.edits if (path := place.relative(edit.path))))


def questions(place: Place, hook: HookCall) -> set[str]:
    """The lines of `place.asked` that stand for this edit."""
    return {ascii((conversation_of(hook), path)) for path in edited(place, hook)}


def may_be_cited(place: Place, hook: HookCall) -> bool:
    """Whether a fact has one of the files' names, and is newer than what was last shown."""
    if place.is_served:
        return not questions(place, hook).issubset(_read(place.asked).split("\n"))
    paths = edited(place, hook)
    log, sessions = f"{place.store}/log.db", f"{place.store}/sessions.db"
    if not all(map(os.path.exists, (log, sessions))):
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


def _place_at(root: str) -> Place:
    for top in _upwards(root):
        git = os.path.join(top, _read(f"{top}/.git").removeprefix("gitdir: ") or ".git")
        if os.path.exists(f"{git}/HEAD"):
            common = os.path.realpath(os.path.join(git, _read(f"{git}/commondir")))
            inside = root[len(top) :].strip(os.sep).replace(os.sep, "%")
            store = os.path.join(common, "trueup", *(("projects", inside) if inside else ()))
            link = os.path.join(common, f"{inside}{'%' * bool(inside)}trueup-server.json")
            return Place(root, store, link)
    store = os.path.join(root, ".trueup", "local")
    return Place(root, store, os.path.join(store, "server.json"))


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
