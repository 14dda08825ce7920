"""The forms. Each decision is the kernel's to refuse, and holds only for what was shown."""

from datetime import timedelta

import pytest

import trueup
from trueup.memory.grants import Grant


def latest(repo):
    return repo.ok("log")["events"][0]


def test_a_rejection_is_recorded_with_its_reason_and_only_once(repo, person):
    repo.put("friday", "No deploys on Friday", rule=True)
    form = person.form("review", "Friday")
    assert "Rejected." in person.submit(form, answer="no", why="too strict").text
    event = latest(repo)
    assert (event["action"], event["agent"], event["why"]) == ("reject", "owner", "too strict")
    assert person.submit(form, answer="yes").status_code == 409
    assert latest(repo) == event


def test_a_proposal_whose_target_changed_after_it_was_shown_is_not_approved(repo, owner, person):
    repo.put("money/price", "20")
    owner.people.grant(Grant(guard=("money",)))
    first, _ = repo.put("money/price", "twenty-five"), repo.put("money/price", "thirty")
    form = person.form("review", "thirty")
    owner.people.approve(first.ref)
    assert person.submit(form, answer="yes").status_code == 409
    assert (
        person.submit(person.form("review", "only be turned down"), answer="yes").status_code == 409
    )
    assert repo.texts("--in", "money") == ["twenty-five"]


def test_a_refused_form_gives_back_what_was_typed(repo, owner, person, dispute):
    dispute("region", "Frankfurt", "Dublin")
    owner.people.add_word("everywhere", "block")
    response = person.submit(person.form("review", "Dublin"), text="We run everywhere", source="x")
    assert (response.status_code, len(repo.texts("region"))) == (409, 2)
    assert "We run everywhere" in response.text


def test_a_long_queue_shows_its_oldest_and_counts_all(repo, memory, owner, person, dispute):
    dispute("region", "Frankfurt", "Dublin")
    owner.people.grant(Grant(guard=("money",)))
    memory.remember_all([trueup.Write(f"money/k{n}", f"Sum {n}.", "x") for n in range(30)])
    page = person.read("review")
    assert "Review 31" in page and "Sum 0." in page and "Sum 29." not in page
    person.submit(person.form("review", "Sum 29.", limit=80), answer="yes")
    assert repo.texts("--in", "money") == ["Sum 29."]


def test_keeping_one_side_of_a_dispute_keeps_its_pin_and_its_end(repo, person, dispute):
    sides = dispute("region", "Frankfurt", "Dublin", pin=True, until="2099-01-01")
    form = person.form("review", "Dublin")
    assert person.submit(form).status_code == 400
    assert "Settled." in person.submit(form, keep=sides["Dublin"]).text
    (entry,) = repo.ok("recall", "region")["entries"]
    assert (entry["text"], entry["pinned"], entry["until"]) == ("Dublin", True, "2099-01-01")
    assert person.submit(form, keep=sides["Frankfurt"]).status_code == 409


def test_a_dispute_is_not_settled_over_a_write_that_came_meanwhile(repo, person, dispute):
    dispute("region", "Frankfurt", "Dublin")
    form = person.form("entry", "Dublin", ref="region")
    repo.put("region", "Paris")
    assert person.submit(form, text="Rome", source="x").status_code == 409
    assert repo.texts("region") == ["Paris"]


def test_a_dispute_between_a_retirement_and_a_value_can_end_in_retirement(repo, person, dispute):
    repo.put("region", "Paris")
    sides = dispute("region", {"text": None, "retire": True}, {"text": "Dublin"})
    person.submit(person.form("review", "Dublin"), keep=sides[None])
    assert [entry["status"] for entry in repo.ok("recall", "region")["entries"]] == ["retired"]


def test_a_decision_about_to_freeze_is_kept_as_a_fact(clock, repo, person):
    repo.put("decisions/queue", "Use a broker")
    clock.shift(timedelta(days=12))
    assert "About to freeze" in person.read("review")
    person.submit(person.form("review", "Keep as a fact"), **{"as": "fact"})
    assert repo.texts("facts/project/queue") == ["Use a broker"]


def test_a_second_press_does_not_reactivate_again(repo, person, frozen):
    form = person.form("entry", "Reactivate", ref=frozen.ref)
    assert [person.submit(form).status_code for _ in range(2)] == [200, 409]
    assert repo.texts(frozen.address) == ["Use a broker"]


def test_a_vanished_branch_a_listed_word_and_the_audit_are_decided(clock, repo, owner, person):
    owner.people.add_word("cheap", "prompt")
    repo.put("plan", "The cheap plan")
    repo.commit()
    repo.git("switch", "-qc", "topic")
    repo.put("cache", "There is a cache")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("branch", "-D", "topic")
    clock.shift(timedelta(days=30))
    for button in ("Adopt", "It is fine", "Sign off"):
        assert person.submit(person.form("review", button), answer="yes").status_code == 200
    assert "Nothing waits for you" in person.read("review")
    assert repo.ok("recall", "cache")["entries"][0]["flags"] == []


def test_a_session_is_undone_only_as_it_was_shown(repo, memory, person):
    repo.put("price", "20")
    context = memory.recall("price").context
    context = memory.remember("price", "200", source="x", context=context).context
    session = latest(repo)["session"]
    form = person.form("undo", "Undo 1 version", session=session)
    memory.remember("work/sale", "Half off", context=context)
    assert person.submit(form).status_code == 409
    assert "Undone" in person.submit(person.form("undo", "Undo 2 versions", session=session)).text
    assert repo.texts() == ["20"]


class TestAnAgentLetInByMistake:
    @pytest.fixture
    def owner(self, memory):
        return memory

    def test_is_refused_by_the_kernel(self, repo, person):
        repo.put("price", "hushed")
        for page in ("", "review", "activity", "entry?ref=price", "undo?ref=price@1", "shadow"):
            response = person.get(page)
            assert (response.status_code, "hushed" in response.text) == (409, False)
