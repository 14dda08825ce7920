"""Session records. Losing them costs a new brief, so they are never synced to disk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from ..kernel.constitution import ANSWER_LASTS, CONTEXT_LASTS
from ..kernel.context import Context, Session, Sight, Sights, belief
from ..kernel.heads import Head
from .database import LAST_POSITION, Database, query_each

_SIGHTS_AT_ONCE, _RECENT_SIGHTS = 1_000, 32


class Refused(msgspec.Struct, frozen=True):
    """That a write was refused. Its text is not kept."""

    at: datetime
    session: str
    agent: str
    code: str
    # `namespace/domain`, unless the address itself was at fault.
    place: str
    words: tuple[str, ...] = ()


class Serving(NamedTuple):
    session: Session
    # The first step at which it was shown the text.
    step: int
    last_active: datetime


_refused = msgspec.msgpack.Decoder(Refused).decode
_encode = msgspec.msgpack.Encoder().encode
_session = msgspec.msgpack.Decoder(Session).decode
_context = msgspec.msgpack.Decoder(Context).decode
_sight = msgspec.msgpack.Decoder(Sight).decode
_head = msgspec.msgpack.Decoder(Head).decode


class Sessions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def find(self, context_digest: str, now: datetime) -> tuple[Context, Session] | None:
        rows = self._db.query(
            "SELECT c.context, s.record FROM contexts c JOIN sessions s ON s.id = c.session"
            " WHERE c.digest = ? AND c.at > ?",
            (context_digest, _seconds(now - CONTEXT_LASTS)),
        )
        return (_context(rows[0][0]), _session(rows[0][1])) if rows else None

    def active_since(self, moment: datetime) -> list[Session]:
        rows = self._db.query("SELECT record FROM sessions WHERE at >= ?", (_seconds(moment),))
        return [_session(record) for (record,) in rows]

    def add_step(
        self,
        session: Session,
        shown: Mapping[str, Sight],
        context_digest: str,
        context: Context,
        now: datetime,
    ) -> None:
        self._db.query(
            "INSERT INTO sessions VALUES (?,?,?)"
            " ON CONFLICT (id) DO UPDATE SET at = excluded.at, record = excluded.record",
            (session.id, _seconds(now), _encode(session)),
        )
        self._db.query(
            "INSERT INTO contexts (digest, session, at, context) VALUES (?,?,?,?)",
            (context_digest, session.id, _seconds(now), _encode(context)),
        )
        if shown:
            self._db.run_many(
                "INSERT INTO sights VALUES (?,?,?,?)",
                [(session.id, at, session.step, _encode(sight)) for at, sight in shown.items()],
            )

    def sights(self, session: str, addresses: Sequence[str], step: int) -> dict[str, Sights]:
        """Enough of each entry's showings to tell what was believed at that step, and since."""
        sql = (
            "SELECT address, step, sight FROM sights WHERE session = ? AND address IN ({})"
            f" ORDER BY address, step LIMIT {_SIGHTS_AT_ONCE}"
        )
        rows = list(query_each(self._db, sql, (session,), addresses)) if addresses[1:] else None
        if rows is None or len(rows) >= _SIGHTS_AT_ONCE:
            return {at: some for at in addresses if (some := self._latest(session, at, step))}
        found = defaultdict(list)
        for address, shown_at, sight in rows:
            found[address].append((shown_at, _sight(sight)))
        return dict(found)

    def _latest(self, session: str, address: str, step: int) -> Sights:
        """A session may rewrite one entry all day, and is shown each version."""
        sql = "SELECT step, sight FROM sights WHERE session = ? AND address = ? ORDER BY step DESC"
        for limit in (_RECENT_SIGHTS, LAST_POSITION):
            rows = self._db.query(f"{sql} LIMIT ?", (session, address, limit))
            sights = [(shown_at, _sight(sight)) for shown_at, sight in reversed(rows)]
            if len(rows) < limit or belief(sights, step):
                break
        return sights

    def all_sights(self, session: str) -> list[tuple[str, int, Sight]]:
        """The address and step of each, the latest first."""
        sql = (
            "SELECT address, step, sight FROM sights WHERE session = ? ORDER BY step DESC, address"
        )
        return [(at, step, _sight(sight)) for at, step, sight in self._db.query(sql, (session,))]

    def servings(self, address: str, versions: Set[str]) -> list[Serving]:
        """The sessions that were shown any of these versions, the most recently active first."""
        # One lookup for each session, so that no read has to keep up an index by address.
        rows = self._db.query(
            "SELECT s.id, s.record, s.at, g.step, g.sight FROM sessions s CROSS JOIN sights g"
            " WHERE g.session = s.id AND g.address = ? ORDER BY s.at DESC, s.id, g.step",
            (address,),
        )
        found: dict[str, Serving] = {}
        for session, record, at, step, sight in rows:
            if session not in found and not versions.isdisjoint(_sight(sight).read):
                found[session] = Serving(_session(record), step, datetime.fromtimestamp(at, UTC))
        return list(found.values())

    def steps(self, context_digests: Sequence[str]) -> dict[str, int]:
        sql = "SELECT digest, context FROM contexts WHERE digest IN ({})"
        rows = query_each(self._db, sql, (), context_digests)
        return {digest: _context(context).step for digest, context in rows}

    def seen(self, session: str) -> list[str]:
        sql = "SELECT DISTINCT address FROM sights WHERE session = ?"
        return [address for (address,) in self._db.query(sql, (session,))]

    def answer(self, question: str, now: datetime) -> bytes | None:
        rows = self._db.query(
            "SELECT answer FROM answers WHERE question = ? AND at > ?",
            (question, _seconds(now - ANSWER_LASTS)),
        )
        return bytes(rows[0][0]) if rows else None

    def keep_answer(self, question: str, answer: bytes, now: datetime) -> None:
        self._db.query(
            "INSERT INTO answers VALUES (?,?,?)"
            " ON CONFLICT (question) DO UPDATE SET at = excluded.at, answer = excluded.answer",
            (question, _seconds(now), answer),
        )

    def forget_answers(self) -> None:
        self._db.query("DELETE FROM answers")

    def add_refusal(self, refusal: Refused) -> None:
        self._db.query(
            "INSERT INTO refusals VALUES (?,?)", (_seconds(refusal.at), _encode(refusal))
        )

    def refusals(self) -> list[Refused]:
        """Oldest first."""
        rows = self._db.query("SELECT refusal FROM refusals")
        return sorted((_refused(refusal) for (refusal,) in rows), key=lambda refused: refused.at)

    def scratch(self, session: str) -> list[Head]:
        sql = "SELECT head FROM scratch WHERE session = ? ORDER BY address"
        return [_head(head) for (head,) in self._db.query(sql, (session,))]

    def put_scratch(self, session: str, head: Head) -> None:
        key = session, head.event.address
        self._db.query("DELETE FROM scratch WHERE session = ? AND address = ?", key)
        if head.live:
            self._db.query("INSERT INTO scratch VALUES (?,?,?)", (*key, _encode(head)))

    def forget_scratch(self, session: str) -> None:
        self._db.query("DELETE FROM scratch WHERE session = ?", (session,))

    def forget_expired(self, now: datetime) -> None:
        expiry = (_seconds(now - CONTEXT_LASTS),)
        expired = "session IN (SELECT id FROM sessions WHERE at <= ?)"
        self._db.query(f"DELETE FROM sights WHERE {expired}", expiry)
        self._db.query(f"DELETE FROM scratch WHERE {expired}", expiry)
        self._db.query("DELETE FROM sessions WHERE at <= ?", expiry)
        self._db.query("DELETE FROM refusals WHERE at <= ?", expiry)
        self._db.query("DELETE FROM contexts WHERE at <= ?", expiry)
        self._db.query("DELETE FROM answers WHERE at <= ?", (_seconds(now - ANSWER_LASTS),))


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())
