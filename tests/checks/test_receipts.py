from datetime import timedelta

import pytest

OLD, NEW = "Pro is $20 a month", "Pro is $25 a month"


def dependents(shop):
    receipts = shop.cli("receipts", "--all", "--json").json["receipts"]
    return [(d["state"], d["name"], d["tie"]) for each in receipts for d in each["dependents"]]


def change(shop, old=OLD, new=NEW):
    shop.put("finance/pricing", old)
    return shop.put("finance/pricing", new)


@pytest.mark.parametrize(
    ("old", "new", "line", "tie"),
    [
        (OLD, NEW, "As ever, pro is **$20** a month.", "old-text"),
        (OLD, NEW, "| Pro | $20 |", "old-value"),
        (OLD, NEW, "Team is $20 a month.", None),
        (OLD, NEW, "Pro is $200 a month, or $20.50 a day.", None),
        (OLD, NEW, "Pro went from $20 to $25.", None),
        (OLD, f"{OLD}, billed yearly", OLD, None),
        (OLD, "Pro costs $20 a month", "The Pro plan: $20.", None),
        (OLD, "Pro costs $20 a month", OLD, "old-value"),
        (
            "Orders are kept in MySQL",
            "Orders are kept in Postgres",
            "MySQL has all orders.",
            "old-value",
        ),
        ("Orders are kept in MySQL", "Orders are kept in Postgres", "The blog uses MySQL.", None),
        (
            "Install packages with npm",
            "Install packages with pnpm",
            "npm installs our packages",
            "old-value",
        ),
        ("Uploads retry 3 times", "Uploads retry 5 times", "Step 3: upload it.", None),
        (
            "专业版每月收费二十元",
            "专业版每月收费三十元",
            "注意：专业版每月收费二十元。",
            "old-text",
        ),
    ],
)
def test_a_document_is_a_dependent_only_if_it_carries_the_old_value(shop, old, new, line, tie):
    shop.write("docs/faq.md", f"# FAQ\r\n{line}\r\n")
    change(shop, old, new)
    assert dependents(shop) == ([("open", "docs/faq.md", tie)] if tie else [])


@pytest.mark.parametrize("path", ["CHANGELOG.md", "docs/adr/1.md", "notes/2030-01-02.md", "LOG.md"])
def test_a_record_of_the_past_may_keep_the_old_value(shop, path):
    shop.write(path, OLD)
    change(shop)
    assert dependents(shop) == []


def test_a_receipt_shows_both_texts(shop):
    shop.put("pricing", "Pro is $20 a month")
    shop.write("faq.md", "Pro is $20 a month")
    shop.put("pricing", "Pro is $25 a month")
    assert "was:     Pro is $20 a month\n  now:     Pro is $25 a month" in shop.cli("receipts").out


def test_a_receipt_outlives_later_versions_of_the_fact(shop):
    shop.write("faq.md", OLD)
    change(shop)
    shop.put("finance/pricing", "Pro is $30 a month")
    shop.put("finance/pricing", None, pin=True)
    assert shop.places("open-receipt") == ["error faq.md:1"]
    shop.put("finance/pricing", OLD)
    assert shop.places("open-receipt") == []


def test_an_entry_follows_by_being_based_on_the_new_version(shop):
    def offer(text):
        with shop.open() as memory:
            context = memory.recall("decisions/offer").context
            seen = memory.recall("finance/pricing", context=context)
            basis = seen.entries[0].ref
            memory.remember("decisions/offer", text, based_on=basis, context=seen.context)

    shop.put("finance/pricing", OLD)
    offer("Offer Pro at $18")
    shop.put("finance/pricing", NEW)
    assert dependents(shop) == [("open", "decisions/project/offer", "based-on")]
    assert shop.cli("receipts").code == 1
    offer("Offer Pro at $22")
    assert dependents(shop) == [("updated", "decisions/project/offer", "based-on")]
    assert shop.cli("receipts").code == 0


def test_a_registered_document_follows_by_the_new_value_and_not_by_any_edit(shop):
    shop.configure('[documents]\n"./docs/plans.md" = ["finance/pricing"]\n')
    shop.write("docs/plans.md", "Twenty dollars.\n")
    change(shop)
    shop.write("docs/plans.md", "Twenty dollars. Ask us!\n")
    assert dependents(shop) == [("open", "docs/plans.md", "registered")]
    shop.write("docs/plans.md", "It is $25.\n")
    assert dependents(shop) == [("updated", "docs/plans.md", "registered")]


def test_a_citation_follows_by_the_new_ref(shop):
    shop.write("faq.md", "Cheap (`finance/pricing@1`).\n")
    new = change(shop)
    assert dependents(shop) == [("open", "faq.md", "old-ref")]
    shop.write("faq.md", f"Fair ({new.ref}).\n")
    assert dependents(shop) == [("updated", "faq.md", "cites")]


def test_a_bare_citation_follows_when_its_own_line_is_written_again(shop, monkeypatch):
    shop.write("faq.md", "Cheap: facts/finance/pricing.\n")
    shop.commit()
    change(shop)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2030-03-11T12:00:00Z")
    shop.write("faq.md", "Cheap: facts/finance/pricing.\nAsk us.\n")
    shop.commit()
    assert dependents(shop) == [("open", "faq.md", "cites")]
    shop.write("faq.md", "Fair: facts/finance/pricing.\nAsk us.\n")
    shop.commit()
    assert dependents(shop) == [("updated", "faq.md", "cites")]


def test_retiring_a_fact_opens_a_receipt_unless_its_successor_says_the_same(shop):
    shop.write("faq.md", OLD)
    shop.put("finance/pricing", OLD)
    shop.put("finance/pricing", None, retire=True, source=None)
    assert dependents(shop) == [("open", "faq.md", "old-text")]
    shop.write("faq.md", "Team is $40 a month")
    shop.put("finance/team", "Team is $40 a month")
    shop.put("plans/team", "Team is $40 a month")
    shop.put("finance/team", None, retire=True, source=None, successor="plans/team")
    assert dependents(shop) == []


def test_a_waiver_needs_a_reason_and_lasts_until_the_next_change(shop, clock):
    shop.write("faq.md", OLD)
    change(shop)
    waive = "receipts", "finance/pricing", "--waive"
    assert shop.cli(*waive, "faq.md").code == 3
    assert "Name one of faq.md" in shop.cli(*waive, "fax.md", "--why", "History").text
    shop.ok(*waive, "./faq.md:1", "--why", "History")
    clock.shift(timedelta(days=60))
    shop.put("finance/pricing", None, pin=True)
    assert dependents(shop) == [("waived", "faq.md", "old-text")]
    shop.put("finance/pricing", "Pro is $30 a month")
    assert dependents(shop) == [("open", "faq.md", "old-text")]


def test_a_private_fact_shows_in_no_agents_check(shop):
    shop.terminal("grant", "--private", "payroll", typed="y\n")
    shop.write("faq.md", "The bonus is $900 a year")
    with shop.as_person() as project:
        first = project.remember("payroll/bonus", "The bonus is $900 a year", source="README.md")
        options = {"source": "README.md", "until": "2030-03-10", "context": first.context}
        project.remember("payroll/bonus", "The bonus is $950 a year", **options)
        assert project.checking.receipts()
    for command in ("check",), ("receipts", "--all"), ("controls", "--json"):
        assert "bonus" not in shop.cli(*command).text


def test_receipts_show_only_what_a_delegated_context_reaches(shop):
    shop.write("faq.md", OLD)
    change(shop)
    parent = shop.ok("brief")["context"]

    def shown(scope, *arguments):
        context = shop.ok("delegate", "audit", "--scope", scope, "--context", parent)["context"]
        return shop.cli("receipts", *arguments, "--context", context).text

    assert NEW in shown("read:facts/finance")
    assert "pricing" not in shown("read:work")
    assert "faq.md" not in shown("read:work", "finance/pricing", "--waive", "a.md", "--why", "x")
    assert shop.cli("receipts", "--context", "0123456789abcdef").code == 3


def test_a_registered_document_that_is_gone_is_traced_to_the_config(shop):
    shop.configure('[documents]\n"gone.md" = ["finance/pricing"]\n')
    change(shop)
    (finding,) = shop.findings("open-receipt")
    assert "It does not exist: correct [documents]" in finding["message"]


def test_a_registered_source_file_is_not_said_to_be_read_for_secrets(shop):
    shop.configure('[documents]\n"price.py" = ["finance/pricing"]\n')
    shop.write("price.py", 'PRO = "$25"\n')
    change(shop)
    assert dependents(shop) == [("updated", "price.py", "registered")]
    assert "price.py" not in [each["path"] for each in shop.ok("check")["not_scanned"]]
