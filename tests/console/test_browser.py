"""The console in headless Chromium."""

import pytest
from playwright.sync_api import expect

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror="alert(2)"> "><b id=planted>bold</b>'
    " {{ 7 * 7 }} [link](javascript:alert(3)) `<svg onload=alert(4)>`"
)


def go_to_review(page):
    page.get_by_role("navigation").get_by_role("link", name="Review").click()


def test_no_token_no_page(repo, tab, person):
    repo.put("price", "Pro is $20")
    assert tab.goto(f"{person.url}/console/entry?ref=price").status == 401
    assert "Pro is $20" not in tab.content()
    tab.get_by_label("Token").fill("a guess")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("does not open the console")
    tab.get_by_label("Token").fill(person.token)
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Pro is $20").first).to_be_visible()
    assert tab.evaluate("document.cookie") == ""


def test_a_proposal_is_approved_by_keyboard_and_enter_in_the_reason_decides_nothing(repo, page):
    repo.put("friday", "No deploys on Friday", rule=True)
    go_to_review(page)
    page.wait_for_load_state()
    for key in ("j", "Tab", "Tab", *"agreed", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Approve")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Approved")
    (rule,) = repo.ok("recall", "friday")["entries"]
    assert (rule["status"], rule["rule"]) == ("current", True)
    assert repo.ok("log")["events"][0]["why"] == "agreed"


def test_a_decision_is_reactivated(repo, frozen, page):
    assert repo.texts(frozen.address) == [None]
    go_to_review(page)
    page.get_by_role("button", name="Reactivate").click()
    expect(page.get_by_role("status")).to_contain_text("Reactivated")
    assert repo.texts(frozen.address) == ["Use a broker"]


def test_a_dispute_is_settled_by_choosing_a_side(repo, dispute, page):
    dispute("region", "Frankfurt", "Dublin")
    go_to_review(page)
    page.get_by_role("radio", name="Dublin").check()
    page.get_by_role("button", name="Settle").click()
    expect(page.get_by_role("status")).to_contain_text("Settled")
    assert repo.texts("region") == ["Dublin"]


def test_a_dispute_is_settled_by_writing_what_holds(repo, dispute, page):
    dispute("region", "Frankfurt", "Dublin")
    go_to_review(page)
    page.get_by_role("radio", name="Neither").check()
    page.get_by_label("What holds").fill("Both:\nFrankfurt and Dublin")
    page.get_by_label("Source").fill("README.md")
    page.get_by_role("button", name="Settle").click()
    expect(page.get_by_role("status")).to_contain_text("Settled")
    assert repo.texts("region") == ["Both:\nFrankfurt and Dublin"]


def test_html_and_script_in_an_entry_stay_text(repo, memory, url, page):
    basis = repo.put("basis", HOSTILE, source=HOSTILE)
    context = memory.recall("basis", context=memory.brief(HOSTILE).context).context
    memory.remember("work/next", HOSTILE, based_on=basis.ref, owner="<i>", context=context)
    later = repo.put("basis", f"{HOSTILE} and more")
    repo.put("rule", f"Never {HOSTILE}", rule=True)
    paths = "", "review", "activity", "entry?ref=work/next", "entry?ref=basis"
    for path in (*paths, f"undo?ref={later.ref}", f"?q={HOSTILE}", f"activity?agent={HOSTILE}"):
        page.goto(f"{url}/console/{path}")
        assert HOSTILE.partition(" `")[0] in page.locator("main").inner_text(), path
        planted = "#planted, main :is(script, img, i, [onload]), [href^=javascript]"
        assert page.locator(planted).count() == 0, path


def test_the_search_and_the_slider_redraw_the_page_in_place(repo, page):
    repo.put("price", "Pro is $20")
    repo.put("price", "Pro is $25")
    repo.put("tax", "VAT is due")
    page.reload()
    found = page.locator("#found")
    page.keyboard.press("/")
    page.keyboard.type("pro")
    expect(found).not_to_contain_text("VAT")
    for key in ("Tab", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(found).to_contain_text("Pro is $20")
    expect(page.get_by_label("As of")).to_be_focused()
    page.keyboard.press("End")
    expect(found).to_contain_text("Pro is $25")
    assert page.url.endswith("/console/?q=pro")


def test_the_checks_run_by_themselves_and_a_light_opens(page):
    page.get_by_role("link", name="Checks").click()
    page.locator("#group-write > summary").click()
    expect(page.get_by_text("needs-source")).to_be_visible()


def test_no_page_is_wider_than_a_phone(repo, memory, dispute, frozen, url, page):
    dispute("region", "Frankfurt", "Dublin")
    wide = repo.put(f"{'domain' * 8}/{'key' * 20}", "x" * 300, source="path/" * 40)
    context = memory.recall(wide.address).context
    memory.remember("work/next", "Go on", based_on=wide.ref, context=context)
    page.set_viewport_size({"width": 340, "height": 700})
    about = f"entry?ref={wide.ref}", f"undo?ref={wide.ref}"
    for path in ("", "review", "checks", "shadow", "activity", *about):
        assert page.goto(f"{url}/console/{path}").ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path


@pytest.mark.parametrize("width", [1200, 340])
def test_the_field_for_a_file_and_its_button_share_a_line(url, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(f"{url}/console/shadow")

    field = page.get_by_label("File to compare").bounding_box()
    button = page.get_by_role("button", name="Compare").bounding_box()

    assert field["x"] + field["width"] <= button["x"] <= width - button["width"]
