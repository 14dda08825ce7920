from datetime import timedelta

import pytest
from support import Repo, refused

import trueup
from trueup.project.lineage import Lineage


@pytest.fixture
def owner(repo):
    with repo.as_person() as project:
        yield Lineage(project.workspace)


def test_undo_needs_a_person_and_a_yes(repo):
    repo.put("price", "20")
    bad = repo.put("price", "2")
    assert repo.cli("undo", bad.ref).code == 3
    assert repo.terminal("undo", bad.ref, typed="y\n", env={"TRUEUP_AGENT": "x"}).code == 3
    assert repo.terminal("undo", bad.ref, typed="\n").code == 1
    assert repo.texts("price") == ["2"]
    assert repo.terminal("undo", bad.ref, typed="y a typo\n").code == 0
    latest, *earlier = repo.ok("log", "price")["events"]
    assert (latest["action"], latest["text"], latest["why"]) == ("undo", "20", "a typo")
    assert [event["text"] for event in earlier] == ["2", "20"]


def test_an_undo_can_be_undone_and_travels_to_clones(repo, owner, tmp_path):
    first = repo.put("price", "20", pin=True, until="2099-01-01")
    (retirement,) = owner.undo(first.ref).stored
    assert repo.ok("recall", "price")["entries"][0]["status"] == "retired"
    owner.undo(retirement)
    repo.commit()
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    (back,) = Repo(tmp_path / "clone").ok("recall", "price")["entries"]
    assert (back["text"], back["pinned"], back["until"]) == ("20", True, "2099-01-01")


def test_undoing_a_session_spares_what_others_wrote(repo, memory, owner):
    repo.put("price", "20")
    context = memory.recall("price").context
    for address, text in (("price", "2"), ("price", "3"), ("new", "x"), ("taken", "y")):
        context = memory.remember(address, text, source="s", context=context).context
    context = memory.remember("rule", "z", source="s", rule=True, context=context).context
    child = memory.delegate("t", ["write:work"], context=context).context
    memory.remember("work/sub", "by the delegate", context=child)
    taken = memory.log("taken")[0]
    repo.put("taken", "mended")

    done = owner.undo(session=taken.session)
    assert done.superseded == [taken.ref]
    assert sorted(repo.texts("--in", "facts")) == ["20", "mended"]
    assert repo.texts("--in", "work") == memory.brief().entries == []
    assert owner.undo(session=taken.session).stored == []
    assert memory.verify().faults == []


def test_undo_does_not_thaw_old_text(clock, repo, owner):
    repo.put("decisions/queue", "Use a broker")
    clock.shift(timedelta(days=15))
    owner.undo(repo.put("decisions/queue", "Use files").ref)
    (entry,) = repo.ok("recall", "decisions/queue")["entries"]
    assert (entry["status"], entry["text"]) == ("frozen", None)


def test_undoing_one_side_of_a_dispute_leaves_the_other(repo, owner, tmp_path):
    repo.put("price", "20")
    repo.commit()
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.put("price", "25")
    clone.commit()
    repo.put("price", "2")
    repo.git("fetch", "-q", clone.root)
    repo.git("checkout", "FETCH_HEAD", "--", ".trueup/journal")
    repo.commit()
    sides = {entry["text"]: entry["ref"] for entry in repo.ok("recall", "price")["entries"]}
    with pytest.raises(trueup.BadInput, match="Name the version"):
        owner.undo("price")
    owner.undo(sides["2"])
    assert repo.texts("price") == ["25"]


def test_undo_on_a_branch_stays_on_that_branch(repo, owner):
    main = repo.put("price", "20")
    repo.commit()
    repo.git("switch", "-qc", "topic")
    owner.undo(repo.put("price", "2").ref)
    assert repo.texts("price") == ["20"]
    repo.commit()
    repo.git("switch", "-q", "main")
    assert repo.ok("recall", "price")["entries"][0]["ref"] == main.ref


def test_nothing_is_undone_but_what_the_person_was_shown(repo, memory, owner):
    context = memory.remember("work/a", "one", context=memory.brief().context).context
    session = memory.log("work/a")[0].session
    plan = owner.plan_undo(session=session)
    memory.remember("work/b", "two", context=context)
    with refused("outdated"):
        owner.undo(session=session, planned=plan)
    assert len(repo.texts("--in", "work")) == 2


def test_a_replaced_version_and_a_blocked_word_are_not_undone(repo, owner):
    old, new = repo.put("plan", "the gold plan"), repo.put("plan", "the pro plan")
    with pytest.raises(trueup.BadInput, match="no longer in effect"):
        owner.undo(old.ref)
    with repo.as_person() as person:
        person.people.add_word("gold", "block")
    with refused("blocked-word"):
        owner.undo(new.ref)
