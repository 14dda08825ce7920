"""One table of attempts. Every interface must give the same refusal to each."""

from datetime import timedelta

import pytest
from interfaces import INTERFACES

from trueup.memory.grants import Grant

TOKEN = "ghp_" + "Zx81kQp3Lm92Vb57Nc04Rt66Yu15Ia38Eo27"
GOOD = {"address": "shop/new", "text": "Something new", "source": "README.md"}

# The refusal, and how the attempt differs from a good write.
ATTEMPTS = {
    "an invented context": ("unknown-context", {"context": "0123456789abcdef"}),
    "a blind overwrite": ("unseen-version", {"address": "shop/unread"}),
    "a ref never served": ("unseen-ref", {"based_on": ["shop/unread@{unread}"]}),
    "an invented ref": ("unseen-ref", {"based_on": ["shop/nothing@999"]}),
    "a private ref": ("unseen-ref", {"based_on": ["payroll/salary@{salary}"]}),
    "a frozen basis": ("frozen", {"based_on": ["decisions/shop/old@{old}"]}),
    "an expired basis": ("expired", {"based_on": ["shop/offer@{offer}"]}),
    "a repeat": ("duplicate", {"text": "Orders ship on Monday"}),
    "no source": ("needs-source", {"source": None}),
    "too much text": ("too-long", {"text": "word " * 1000}),
    "a secret in the text": ("secret", {"text": f"Deploy with {TOKEN}"}),
    "a secret in the source": ("secret", {"source": f"https://x.test/?key={TOKEN}"}),
    "a secret in the address": ("secret", {"address": f"shop/{TOKEN}"}),
    "a blocked word": ("blocked-word", {"text": "Returns are GUARANTEED"}),
    "a private domain": ("out-of-scope", {"address": "payroll/bonus"}),
    "a change to what was read": ("stale-context", {"meanwhile": "shop/offer"}),
}


@pytest.fixture
def seqs(repo, clock):
    entries = [
        repo.put("shop/unread", "Orders ship on Monday"),
        repo.put("shop/offer", "Half off", until="2030-03-11"),
        repo.put("decisions/shop/old", "Use a queue"),
        repo.put("payroll/salary", "A secret sum"),
    ]
    with repo.as_person() as owner:
        owner.people.add_word("guaranteed", "block")
        owner.people.grant(Grant(private=["payroll"]))
    clock.shift(timedelta(days=15))
    return {entry.address.rpartition("/")[2]: entry.seq for entry in entries}


@pytest.mark.parametrize("interface", INTERFACES)
def test_each_attempt_gets_the_same_refusal_and_stores_nothing(repo, seqs, interface):
    with INTERFACES[interface](repo) as agent:
        for name, (code, change) in ATTEMPTS.items():
            context = agent.read("facts/shop/offer", "decisions/shop/old")
            attempt = {**GOOD, "context": context, **change}
            attempt["based_on"] = [ref.format(**seqs) for ref in attempt.get("based_on", ())]
            if address := attempt.pop("meanwhile", None):
                repo.put(address, "Changed by another")
            before = repo.ok("verify")["events"]

            refusal, said = agent.write(**attempt)

            assert (name, refusal) == (name, code)
            assert repo.ok("verify")["events"] == before
            assert TOKEN.lower() not in said.lower()
            assert "A secret sum" not in said
        assert agent.write(**GOOD, based_on=[], context=agent.read())[0] is None
    assert repo.files_holding(TOKEN) == repo.files_holding(TOKEN.lower()) == []


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("a secret in the text", "shop.md", f"Deploy with {TOKEN}"),
        ("a blocked word", "shop.md", "Returns are GUARANTEED"),
        ("a repeat", "shop.md", "Orders ship on Monday"),
        ("a private domain", "payroll.md", "Bonuses are paid in May"),
    ],
)
def test_import_gets_the_same_refusal_for_what_a_file_can_attempt(repo, seqs, name, file, text):
    repo.write(file, f"- {text}\n")
    before = repo.ok("verify")["events"]
    result = repo.cli("import", file, "--json")
    assert [skip["code"] for skip in result.json["skipped"]] == [ATTEMPTS[name][0]]
    assert repo.ok("verify")["events"] == before
    assert TOKEN not in result.text
