"""Changing policy: scopes, tokens, private and guarded domains, the trust period and words."""

import re
from collections.abc import Sequence

import msgspec

from ..errors import BadInput
from ..kernel import policy as addresses
from ..kernel.address import POLICY, parse_domain, quoted
from ..kernel.constitution import MAX_NAME, SCOPES
from ..kernel.content import prose_of
from ..kernel.entry import Entry
from ..kernel.heads import Head, State, age_counts_from
from ..kernel.people import Desk
from ..kernel.policy import Tier
from ..kernel.scopes import parse_scopes
from ..kernel.tokens import TOKENS, USUAL_LIFE, Token, token_address, token_data
from ..kernel.words import WordMatcher, normalize
from ..kernel.writes import parse_date
from .ledger import Ledger
from .lookups import policy_state
from .reader import Reader

_HOLDER = re.compile(r"\w[\w.-]{0,63}")


class Grant(msgspec.Struct, frozen=True, kw_only=True):
    """Changes to policy. What is left out stays as it is."""

    # What local sessions start with, or a new token: these, with more or fewer.
    scopes: Sequence[str] = ()
    all_scopes: bool = False
    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    private: Sequence[str] = ()
    public: Sequence[str] = ()
    guard: Sequence[str] = ()
    unguard: Sequence[str] = ()
    # Leave to write in guarded domains until a day, for one agent or for all.
    allow: Sequence[str] = ()
    until: str | None = None
    agent: str = ""
    revoke: Sequence[str] = ()
    trust_period: bool | None = None
    # A new token: its holder's name and its secret's hash. It takes the scopes and `until` above.
    token: str = ""
    token_hash: str = ""
    person: bool = False
    metrics: bool = False
    # By name or by id.
    revoke_tokens: Sequence[str] = ()


class Rehearsal(msgspec.Struct, frozen=True):
    """What a word would have caught, or has."""

    word: str
    entries: list[Entry]
    # Writes refused for it in the last 30 days. Their text was never stored.
    refused: int


def grant(ledger: Ledger, desk: Desk, change: Grant) -> list[str]:
    """Returns what it does, a line for each decision."""
    if (change.person or change.metrics) and not change.token:
        raise BadInput("--person and --metrics are for a new token. Add --token NAME.")
    done = _revoke_tokens(ledger, desk, change.revoke_tokens)
    done += (_issue_token if change.token else _grant_scopes)(ledger, desk, change)
    for domain in map(parse_domain, change.private):
        desk.set_policy(policy_state(ledger, addresses.private_address(domain)), "classification")
        done.append(f"{domain} is private: out of the journal, the views and unnamed scopes.")
    for domain in map(parse_domain, change.public):
        desk.end_policy(policy_state(ledger, addresses.private_address(domain)), "classification")
        done.append(f"{domain} is not private: its entries go to the journal and the views.")
    for domain in map(parse_domain, change.guard):
        desk.set_policy(policy_state(ledger, addresses.guard_address(domain)), "pre-authorization")
        done.append(f"{domain} is guarded: without leave, a write there is a proposal.")
    for domain in map(parse_domain, change.unguard):
        desk.end_policy(policy_state(ledger, addresses.guard_address(domain)), "pre-authorization")
        done.append(f"{domain} is not guarded.")
    done += _grant_leave(ledger, desk, change)
    if change.trust_period:
        desk.set_policy(policy_state(ledger, addresses.TRUST), "trust-building")
        done.append("For two weeks, every new fact is a proposal.")
    elif change.trust_period is not None:
        desk.end_policy(policy_state(ledger, addresses.TRUST), "trust-building")
        done.append("The trust-building period is over.")
    return done


def add_word(ledger: Ledger, desk: Desk, word: str, tier: Tier) -> None:
    word = parse_word(word)
    current = policy_state(ledger, addresses.word_address(word))
    desk.set_policy(current, "red-line", word, data={"tier": tier})


def retire_word(ledger: Ledger, desk: Desk, word: str) -> None:
    desk.end_policy(policy_state(ledger, addresses.word_address(listed(ledger, word))), "red-line")


def rehearse(reader: Reader, word: str) -> Rehearsal:
    """Replay history against one word. Frozen text is left out, since a match would reveal it."""
    word = parse_word(word)
    matcher, entries = WordMatcher([word]), []
    for _, event, lane in reader.store.log.after():
        if event.address.startswith((POLICY, "output/")) or not matcher.find(prose_of(event)):
            continue
        entry = reader.entry(Head(event, lane, age_counts_from(event), ""), State(event.address))
        if entry.text and reader.access.allows("read", event.address):
            entries.append(entry)
    refused = sum(word in refusal.words for refusal in reader.store.sessions.refusals())
    return Rehearsal(word, entries, refused)


def listed(ledger: Ledger, word: str) -> str:
    if (word := parse_word(word)) not in ledger.policy.words:
        raise BadInput(f"{quoted(word)} is not on the word list. See trueup words list.")
    return word


def parse_word(text: str) -> str:
    word = normalize(text[: 10 * MAX_NAME])
    if not 0 < len(word) <= MAX_NAME:
        raise BadInput(f"A listed word or phrase has 1 to {MAX_NAME} characters.")
    return word


def _grant_scopes(ledger: Ledger, desk: Desk, change: Grant) -> list[str]:
    if not (change.scopes or change.all_scopes or change.add or change.remove):
        return []
    text = _scopes_asked(change, frozenset.intersection(*ledger.policy.grants))
    desk.set_policy(policy_state(ledger, addresses.LOCAL_SCOPES), "pre-authorization", text)
    return [f"Local sessions have: {text or 'no scopes'}."]


def _scopes_asked(change: Grant, held: frozenset[str]) -> str:
    scopes = SCOPES if change.all_scopes else parse_scopes(change.scopes) or held
    removed = parse_scopes(change.remove)
    if unheld := sorted(removed - scopes):
        raise BadInput(
            f"{unheld[0]} is not granted as such. To keep agents out of one domain, make it"
            " private."
        )
    return " ".join(sorted((scopes | parse_scopes(change.add)) - removed))


def _issue_token(ledger: Ledger, desk: Desk, change: Grant) -> list[str]:
    name, today = change.token, ledger.now.date()
    if not _HOLDER.fullmatch(name):
        raise BadInput(
            f"{quoted(name)} cannot name a token. Use up to 64 letters, digits, dots and dashes."
        )
    scopes = _scopes_asked(change, frozenset())
    if bool(scopes) + change.person + change.metrics != 1:
        raise BadInput(
            "Say what the token is for, in one way: --all-scopes or --scope SCOPE for an agent,"
            " --person for the console, or --metrics."
        )
    if any(t.name == name and t.person != change.person for t in ledger.policy.tokens.values()):
        raise BadInput(f"An agent and a person cannot both be {name}. Choose another name.")
    if (until := parse_date(change.until) if change.until else today + USUAL_LIFE) < today:
        raise BadInput(f"{until} has passed. Give the last day on which the token works.")
    address = token_address(change.token_hash)
    data = token_data(change.token_hash, person=change.person)
    current = policy_state(ledger, address)
    desk.set_policy(current, "pre-authorization", scopes, owner=name, until=until, data=data)
    token = Token(
        address.removeprefix(TOKENS), name, change.person, frozenset(scopes.split()), until
    )
    return [f"New: {token}"]


def _revoke_tokens(ledger: Ledger, desk: Desk, names: Sequence[str]) -> list[str]:
    tokens = ledger.policy.tokens.values()
    for name in names:
        if not any(name in (token.name, token.id) for token in tokens):
            raise BadInput(f"No token has the name or id {quoted(name)}. trueup grant lists them.")
    revoked = [token for token in tokens if token.name in names or token.id in names]
    for token in revoked:
        desk.end_policy(policy_state(ledger, TOKENS + token.id), "pre-authorization")
    return [f"Revoked: {token}" for token in revoked]


def _grant_leave(ledger: Ledger, desk: Desk, change: Grant) -> list[str]:
    done, who = [], change.agent or "Every agent"
    guarded = ledger.policy.guarded | {*map(parse_domain, change.guard)}
    if change.allow and change.token:
        raise BadInput("A token and leave each have their own --until. Grant one at a time.")
    if bool(change.allow) != bool(change.until) and not change.token:
        raise BadInput("Leave needs both a domain and an expiry: --allow DOMAIN --until DATE.")
    for domain in map(parse_domain, change.allow):
        if domain not in guarded:
            raise BadInput(f"{domain} is not guarded, so it needs no leave. Add --guard {domain}.")
        if (until := parse_date(change.until or "")) < ledger.now.date():
            raise BadInput(f"{until} has passed. Give the last day on which the leave holds.")
        current = policy_state(ledger, addresses.leave_address(domain, change.agent))
        desk.set_policy(current, "pre-authorization", owner=change.agent, until=until)
        done.append(f"{who} may write in {domain} until {until}.")
    for domain in map(parse_domain, change.revoke):
        for holder in [agent for held, agent in ledger.policy.leaves if held == domain]:
            if change.agent in ("", holder):
                current = policy_state(ledger, addresses.leave_address(domain, holder))
                desk.end_policy(current, "pre-authorization")
        done.append(
            f"{change.agent or 'No agent'} has {'no ' * bool(change.agent)}leave in {domain}."
        )
    return done
