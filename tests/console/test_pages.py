"""What each page shows."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Repo, needs_corpus, refused

from trueup.console.differences import word_diff
from trueup.memory.grants import Grant


def cite(memory, address, text, basis):
    context = memory.recall(basis.address).context
    reply = memory.remember(address, text, source="x", based_on=basis.ref, context=context)
    return reply.entries[0]


def test_an_empty_project_says_what_to_do_on_every_page(person):
    assert "trueup import" in person.read("")
    assert "Nothing waits for you" in person.read("review")
    assert "trueup shadow diff" in person.read("shadow")
    assert "Start an agent" in person.read("activity")


def test_the_first_page_searches_lists_and_goes_back_in_time(repo, person):
    old = repo.put("finance/price", "Pro is $20")
    repo.put("finance/price", "Pro is $25")
    repo.put("work/site/launch", "Launch the site")
    assert all(text in person.read("") for text in ("Pro is $25", "Launch the site"))
    for asked in ({"q": "pro"}, {"q": "finance/price"}, {"in": "facts/finance"}):
        assert "Pro is $25" in (now := person.read("", **asked)) and "Launch" not in now
        assert "Pro is $20" in (then := person.read("", at=old.seq, **asked)) and "$25" not in then
    assert "before its first entry" in person.read("", at="2001-01-01")
    assert "Nothing found" in person.read("", q="zebra")


def test_looking_stores_nothing_and_counts_as_no_agents_reading(repo, person, memory):
    price = repo.put("price", "20")
    for page in ("", "review", "activity", "entry", "undo"):
        person.read(page, ref=price.ref)
    assert memory.lineage.impact(price.ref).served == []
    assert memory.log()[0].ref == price.ref


def test_an_entry_has_its_diffs_its_graph_and_who_saw_it(repo, memory, person):
    repo.put("price", "Pro is $20 a month")
    price = repo.put("price", "Pro is $200 a month")
    margin = cite(memory, "margin", "Wide", price)
    sale = cite(memory, "work/sale", "Half off", margin)
    with repo.open("onlooker") as other:
        other.recall("price")
    page = person.get("entry", params={"ref": "price"})
    assert re.search(r"Pro is <del ?>\$20</del><ins ?>\$200</ins> a month", page.text)
    assert re.search(r"tester .*cited it onlooker .*only saw it", person.words(page))
    page = person.get("entry", params={"ref": "margin"})
    graph = re.search(r'<svg class="roomy".*?</svg>', page.text, re.S)[0]
    assert re.findall(r'title="(\S+),', graph) == [price.ref, margin.ref, sale.ref]
    assert graph.count("marker-end") == 2


def test_a_long_history_is_paged_and_opens_at_the_version_asked_for(repo, person):
    versions = [repo.put("build", f"Run number {n} passed") for n in range(20)]
    page = person.get("entry", params={"ref": "build"}).text
    earlier = re.search(r'until=(\d+)#history">Earlier', page)[1]
    assert "Run number 0 passed" not in page
    assert "Run number 0 passed" in person.read("entry", ref="build", until=earlier)
    old = person.read("entry", ref=versions[1].ref)
    assert all(words in old for words in ("not in effect", "Latest events", "Run number 0 passed"))


def test_a_person_reads_frozen_and_private_text_and_nobody_erased_text(repo, owner, person, frozen):
    repo.put("hr/pay", "Salaries rise")
    leaked = repo.put("door", "The code is hushed")
    repo.put("door", "The code is hushed again")
    owner.people.grant(Grant(private=("hr",)))
    owner.people.erase("door")
    assert all(text in person.read("") for text in ("Use a broker", "Salaries rise"))
    asked = (
        {"ref": leaked.ref},
        {"ref": "door"},
        {"at": leaked.seq},
        {"at": leaked.seq, "q": "code"},
    )
    for fields in asked:
        for page in ("", "activity", "review", *(["entry"] if "ref" in fields else [])):
            assert "hushed" not in person.read(page, **fields)


def test_activity_is_told_by_agent_and_by_session_with_refusals(repo, memory, person):
    repo.put("price", "Pro is $20")
    with repo.open("other") as other:
        other.remember("work/launch", "Launch it")
        with refused("needs-source"):
            other.remember("finance/tax", "unsourced words")
    everyone = person.read("activity")
    assert "other 1 1" in everyone and "tester 1 0" in everyone
    assert "needs-source in facts/finance" in everyone and "unsourced" not in everyone
    for chosen in ({"agent": "tester"}, {"session": memory.log("price")[0].session}):
        one = person.read("activity", **chosen)
        assert "Pro is $20" in one and "Launch" not in one and "needs-source" not in one


def test_the_nine_lights_open_to_their_controls_and_show_the_last_run(repo, owner, person, dispute):
    dispute("region", "Frankfurt", "Dublin")
    page = person.submit(person.form("checks", "Run the checks")).text
    lights = dict(re.findall(r'id="group-([\w-]+)">\s*<summary.*?class="light (\w+)', page))
    assert len(lights) == 9 and lights["write"] == "error"
    assert "facts/project/region@" in person.read("checks")
    owner.people.erase("region")
    assert "facts/project/region@" not in person.read("checks")


def test_a_shadow_run_is_side_by_side_and_adds_to_the_trend(repo, person):
    filler = "and that has been so for as long as anyone who works on the shop can remember it"
    notes = (
        f"# Notes\n\n- The API is served from one region, {filler}, in Dublin\n- Tests need git\n"
    )
    repo.write("NOTES.md", notes)
    compare = person.form("shadow", "Compare")
    assert "Coverage0%" in person.words(person.submit(compare, path="NOTES.md"))
    repo.ok("import", "NOTES.md")
    repo.write("NOTES.md", notes.replace("Dublin", "Paris"))
    page = person.submit(compare, path="NOTES.md").text
    assert re.search(r"<del ?>Paris</del>.*<ins ?>Dublin</ins>", page, re.S)
    assert re.search(r"Coverage went from 0% to \d+% in 2 runs", person.get("shadow").text)


def test_only_the_projects_markdown_files_can_be_compared(repo, person, tmp_path):
    for file in (repo.root / ".env", tmp_path / "outside.md"):
        file.write_text("- hushed words\n")
    (repo.root / "link.md").symlink_to(".env")
    compare = person.form("shadow", "Compare")
    for path in (".env", "link.md", "../outside.md", tmp_path / "outside.md", "gone.md", "", "\0"):
        response = person.submit(compare, path=str(path))
        assert (response.status_code, "hushed" in response.text) == (400, False), path


def test_odd_input_gets_a_page_that_names_the_cause(repo, person):
    repo.put("price", "20")
    odd = (
        "-1",
        "9" * 15,
        "9" * 40,
        "0001-01-01",
        "9999-12-31",
        "²",
        "@",
        "a/b/c/d",
        '"*(',
        "x" * 9_000,
    )
    fields = {
        "": ("q", "in", "flag", "at", "limit"),
        "entry": ("ref", "until"),
        "undo": ("ref", "session"),
        "activity": ("agent", "session", "until"),
    }
    for page, names in fields.items():
        for name in names:
            for value in (*odd, "price@0", "policy/x/y", "scratch/x", "output"):
                response = person.get(page, params={"ref": "price", name: value})
                assert response.status_code in (200, 400), (page, name, value)
    assert "is not a point in the log" in person.words(person.get("", params={"at": "soon"}))


def test_marks_that_hide_or_reorder_text_are_spelt_out_for_the_reviewer(repo, person):
    repo.put("friday", "Deploy\u202e never\U000e0041", rule=True)
    assert r"Deploy\u202e never\U000e0041" in person.read("review")


@given(*[st.text("ab 1$.\n界", max_size=30)] * 2)
def test_a_diff_spells_both_of_its_texts(before, after):
    runs = word_diff(before, after)
    assert "".join(text for mark, text in runs if mark != "ins") == before
    assert "".join(text for mark, text in runs if mark != "del") == after


@needs_corpus
class TestAnImportedProject:
    @pytest.fixture
    def repo(self, tmp_path, isolated):
        repo = Repo.from_corpus("Alice-easy__Easy-Comic", tmp_path / "real")
        repo.ok("init")
        repo.ok("import", "memory-bank/activeContext.md", "memory-bank/progress.md")
        return repo

    def test_every_link_on_its_pages_leads_to_a_page(self, person):
        pages = (person.get(page).text for page in ("", "review", "activity"))
        links = {link for page in pages for link in re.findall(r'href="(/[^"#]*)', page)}
        assert len(links) > 30
        for link in links:
            assert person.get(person.url + link.replace("&amp;", "&")).status_code == 200, link


def test_a_comparison_warns_of_a_first_drift_case_and_says_when_there_are_no_rows(
    repo, owner, person
):
    repo.write("NOTES.md", "- Tests need git\n")
    repo.ok("import", "NOTES.md")
    owner.shadow.promote(owner.shadow.plan("NOTES.md"))
    repo.write("NOTES.md", repo.read("NOTES.md").replace("need git", "need make"))
    compare = person.form("shadow", "Compare")

    assert "A second one rolls the view back" in person.words(
        person.submit(compare, path="NOTES.md")
    )
    assert "No rows to compare" in person.words(person.submit(compare, path="README.md"))
