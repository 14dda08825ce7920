"""One log with every kind of text that an agent may not read, and every way of looking back."""

from datetime import timedelta

import pytest

from trueup.memory.grants import Grant

# Each secret has this word, in every field that it can reach.
MARK = "hushed"


def write(repo, address, text, *bases, agent="writer", task="", **options):
    with repo.open(agent) as memory:
        context = memory.brief(task).context
        for seen in (address, *(basis.address for basis in bases)):
            context = memory.recall(seen, context=context).context
        refs = [basis.ref for basis in bases]
        options.setdefault("source", "README.md")
        return memory.remember(address, text, based_on=refs, context=context, **options).entries[0]


@pytest.fixture
def refs(clock, repo):
    """The ref of every version, readable or not."""

    def secret(address, words, *bases, **options):
        said = {"task": f"{MARK} task", "source": f"{MARK}.md"} | options
        return write(repo, address, f"The price {MARK} {words}", *bases, **said)

    price = write(repo, "price", "The price is 20")
    hidden = [
        secret("decisions/old", "at first", price),
        secret("decisions/old", "and then frozen", price),
        secret("door", "before it was erased", price),
        secret(f"hr/{MARK}", "in private", price, pin=True),
        secret(f"output/{MARK}", "in another's output", price),
        secret(f"sensors/{MARK}/load", "out of scope", price),
    ]
    resting = write(repo, "summary", "The price is fine", *hidden[1:])
    proposal = secret("contact", "write to jo.doe@gmail.com")
    assert proposal.awaits == ("classification",)
    with repo.open("writer") as memory, repo.as_person() as owner:
        memory.contradiction("price", f"hr/{MARK}", f"The other says {MARK}")
        owner.people.reactivate([hidden[1].ref], f"{MARK} still holds")
        owner.lineage.undo(hidden[1].ref, why=f"{MARK} was wrong")
        owner.people.erase("door")
        owner.people.grant(Grant(private=("hr",), remove=("read:sensors",)))
    clock.shift(timedelta(days=15))
    return [entry.ref for entry in (price, *hidden, resting, proposal)]


def test_no_command_shows_it_at_any_point(repo, refs):
    last = repo.ok("log")["events"][0]["seq"] + 2
    asked = [("log", "--limit", 99), ("log", "--refusals"), ("log", "--agent", "writer")]
    asked += [(command, ref) for command in ("why", "impact", "log", "undo") for ref in refs]
    asked += [("why", f"price@{seq}") for seq in range(last)]
    for at in (*range(last), "2030-03-10"):
        asked += [("brief", "price", "--at", at), ("recall", "price is", "--at", at)]
        asked += [("recall", "--at", at), ("log", "--diff", at, last), ("log", "--diff", 0, at)]
    answers = {command: repo.cli("--json", *command).text for command in asked}
    for command, said in answers.items():
        # An error may repeat the ref that was typed.
        assert MARK not in said.replace(str(command[1]), ""), command
    assert all("The price is 20" in answers[c, "facts/project/price@1"] for c in ("why", "impact"))


def test_the_why_tool_and_the_pages_under_bisect_do_not_show_it(repo, refs):
    with repo.mcp() as tools:
        context = tools("brief").context
        said = [tools("why", ref=ref, context=context).text.replace(ref, "") for ref in refs]
    script = 'cat "$TRUEUP_PAGES"/*.md >> seen; exit 125'
    repo.cli("bisect", "--", "sh", "-c", script)
    for text in ("\n".join(said), repo.read("seen")):
        assert "The price is fine" in text and MARK not in text


def test_a_person_sees_all_of_it_but_what_was_erased(repo, refs):
    with repo.as_person() as owner:
        said = str(owner.log(limit=99))
    kept = "at first", "then frozen", "in private", "output", "out of scope", "jo.doe", "other says"
    assert all(words in said for words in kept)
    assert "before it was erased" not in said
