"""What casts doubt on an entry that has not itself changed."""

import pytest
from support import refused

from trueup import BadInput
from trueup.kernel.remarks import Remark
from trueup.memory.grants import Grant

CODE = "import os\n\nTIMEOUT = 30\nRETRIES = 5\n\ndef main():\n    pass\n"


def flags(memory, address):
    return memory.recall(address).entries[0].flags


@pytest.mark.parametrize("source", ["app.py:3-4", "see app.py#L3-L4 and README.md:1", "(app.py:3)"])
@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        (CODE.replace("30", "60"), True),
        (CODE.replace("TIMEOUT = 30\n", ""), True),
        (None, True),
        ("# A new comment\n\n" + CODE.replace("pass", "run()"), False),
        ("def main():\n    TIMEOUT = 30\n\n    RETRIES = 5\n", False),
        ("\ufeff" + CODE.replace("\n", "\r\n"), False),
    ],
)
def test_a_fact_is_flagged_when_the_lines_that_it_cites_change(
    repo, memory, source, edited, changed
):
    repo.write("app.py", CODE)
    repo.put("timeout", "The timeout is 30 s", source=source)
    assert flags(memory, "timeout") == ()
    repo.write("app.py", edited) if edited else (repo.root / "app.py").unlink()
    assert flags(memory, "timeout") == (("source-changed",) if changed else ())
    assert ("SOURCE-CHANGED" in str(memory.brief("timeout"))) == changed


def test_another_branchs_fact_is_not_held_against_this_branchs_files(repo, memory):
    repo.git("switch", "-qc", "feature")
    repo.write("app.py", CODE)
    repo.put("timeout", "The timeout is 30 s", source="app.py:3")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert flags(memory, "timeout") == ("unmerged",)


def test_citing_the_lines_again_clears_the_flag_and_nothing_else_does(repo, memory):
    repo.write("app.py", CODE)
    repo.put("timeout", "There is a timeout", source="app.py:3")
    repo.write("app.py", CODE.replace("30", "60"))
    repo.put("timeout", None, source=None, pin=True)
    assert flags(memory, "timeout") == ("source-changed",)
    repo.put("timeout", None, source="app.py:3")
    assert flags(memory, "timeout") == ()


@pytest.mark.parametrize(
    "source", ["http://localhost:8000", "gone.py:3", "../outside:1", "at 10:30"]
)
def test_a_source_that_cites_no_line_of_the_project_has_no_fingerprint(repo, memory, source):
    repo.write("../outside", "one")
    repo.put("a", "alpha", source=source)
    repo.write("../outside", "two")
    assert flags(memory, "a") == ()


@pytest.fixture
def offer(repo, memory):
    repo.put("price", "Pro is $20")
    context = memory.recall("price").context
    reply = memory.remember("offer", "Half is $10", source="s", based_on="price", context=context)
    return reply.entries[0]


def test_new_text_flags_what_is_based_on_a_fact_until_that_is_based_on_it_anew(repo, memory, offer):
    repo.put("price", None, pin=True)
    assert flags(memory, "offer") == ()
    read = memory.recall("price")
    changed = memory.remember("price", "Pro is $25", source="s", context=read.context)
    assert offer.ref in changed.notes[0]
    assert flags(memory, "offer") == ("basis-changed",)
    context = memory.recall("offer", context=changed.context).context
    memory.remember("offer", "Half is $12.50", source="s", based_on="price", context=context)
    assert flags(memory, "offer") == ()


def test_a_waiver_needs_a_reason_and_covers_one_change(repo, memory, offer):
    def waive(why):
        with memory.workspace.call() as (caller, _):
            memory.workspace.memory.remark(caller, Remark("waive", "price", offer.address, why))

    repo.put("price", "Pro is $20 a month")
    with refused("needs-reason"):
        waive(" ")
    waive("only the wording changed")
    assert flags(memory, "offer") == ()
    repo.put("price", None, retire=True)
    assert flags(memory, "offer") == ("basis-changed",)


def test_a_contradiction_shows_on_both_and_keeps_its_history(repo, memory):
    repo.put("a", "We ship on Monday")
    repo.put("decisions/b", "We never ship on Monday")
    memory.contradiction("a", "decisions/b", "they name the same day")
    assert "[CONTRADICTS decisions/project/b]" in repo.cli("recall", "a").out
    assert "CONTRADICTS facts/project/a" in repo.read("LOG.md")

    repo.ok("contradiction", "decisions/b", "a", "--resolve", "--why", "different products")

    assert "CONTRADICTS" not in repo.cli("recall", "monday").out + repo.read("MEMORY.md")
    assert [r.why for r in memory.log("a")] == [
        "different products",
        "they name the same day",
        None,
    ]
    with pytest.raises(BadInput):
        memory.contradiction("a", "decisions/b", "again", resolve=True)
    assert repo.cli("verify").code == 0


def test_a_contradiction_with_a_private_entry_does_not_name_it(repo):
    repo.put("a", "Everyone is paid alike")
    with repo.as_person() as owner:
        owner.people.grant(Grant(private=["payroll"]))
        owner.remember("payroll/rates", "Rates differ", source="s")
        owner.contradiction("a", "payroll/rates", "they clash")
        assert owner.recall("a").entries[0].contradicts == ("facts/payroll/rates",)
    assert "payroll" not in repo.cli("recall", "a").out
    assert [file for file in repo.files_holding("payroll/rates") if ".git" not in file.parts] == []


def test_a_failure_that_recurs_is_counted_and_shows_in_every_brief(repo, memory):
    failure = "Deployed without the tests; should have run make test first"
    memory.remember("failures/untested", failure, source="run 7")
    assert memory.brief().entries == []
    memory.remember("failures/untested", failure, source="run 9")
    repo.put("failures/untested", f"{failure}, again")
    repo.put("failures/untested", None, until="2999-01-01")
    assert "# Repeated failures\nfacts/failures/untested@4 [HAPPENED 3 TIMES]" in str(
        memory.brief()
    )


def test_a_first_write_in_a_domain_serves_its_record_once(repo, memory):
    repo.put("finance/pricing", "Pro is $20")
    repo.put("legal/terms", "Thirty days")
    first = memory.remember("work/finance/vat", "Add VAT", context=memory.brief().context)
    assert [entry.text for entry in first.domain_record] == ["Pro is $20"]
    second = memory.remember("finance/vat", "VAT is 20%", source="s", context=first.context)
    assert second.domain_record == []
    memory.remember("finance/pricing", "Pro is $24", source="s", context=second.context)
