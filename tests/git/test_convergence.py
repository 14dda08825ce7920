"""Clones that write, branch, erase and exchange commits in any order end alike."""

import random

import pytest

ADDRESSES = "facts/project/a", "facts/project/b", "facts/other/c", "decisions/project/d"


def state(clone):
    with clone.open() as memory:
        entries = (entry for address in ADDRESSES for entry in memory.recall(address).entries)
        return [(entry.ref, entry.status, entry.text, entry.flags) for entry in entries]


@pytest.mark.parametrize("seed", range(6))
def test_clones_converge_in_any_order_of_exchange(repo, seed):
    chance = random.Random(seed)
    clones = [repo.clone(name) for name in ("one", "two", "three")]
    unmerged, written = [], set()
    for step in range(30):
        clone, other = chance.sample(clones, 2)
        address = chance.choice(ADDRESSES)
        (action,) = chance.choices(("write", "branch", "land", "erase", "pull"), (4, 2, 2, 1, 4))
        if action == "write":
            clone.record(address, f"Value {step}")
            written.add((clone, address))
        elif action == "branch":
            clone.git("switch", "-qc", f"b{step}")
            clone.record(address, f"Value {step}")
            clone.git("switch", "-q", "main")
            unmerged.append((clone, f"b{step}"))
        elif action == "land" and unmerged:
            squash(*unmerged.pop(chance.randrange(len(unmerged))))
        elif action == "erase" and (clone, address) in written:
            clone.person("erase", address)
            clone.commit()
        elif action == "pull":
            clone.pull(other)
            clone.ok(chance.choice(("sync", "brief")))
            clone.commit()
    for branch in unmerged:
        squash(*branch)
    chance.shuffle(clones)
    for clone in clones:
        repo.pull(clone)
        repo.ok("brief")
    for clone in clones:
        clone.pull(repo)
    everyone = repo, *clones, repo.clone("fresh")
    assert state(repo)
    for clone in everyone:
        assert state(clone) == state(repo)
        assert clone.ok("sync")["ok"] and clone.ok("verify")["ok"]
    (page,) = {clone.read("MEMORY.md") for clone in everyone}
    assert "Not in the log" not in page


def squash(clone, branch):
    clone.git("merge", "-q", "--squash", branch)
    clone.commit()
    clone.git("branch", "-qD", branch)
