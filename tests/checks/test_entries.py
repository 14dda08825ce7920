from datetime import date

import pytest

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("## Doing\n- 2025-05-02: Billing", ["note NOW.md:2"]),
        ("## Doing\n- 2025-05-03: Billing", []),
        ("## Doing (2025-01-01)\n- Billing", ["note NOW.md:2"]),
        ("## Doing\n- 2025-01-01: Billing, reviewed on 2025-05-30", []),
        ("## Doing\n- [x] 2025-01-01: Billing", []),
        ("## Backlog\n- 2025-01-01: Billing", []),
        ("Last updated: 2025-01-01\n\n## Doing\n- Billing", ["note NOW.md:4"]),
        ("Last updated: 2025-01-01\n\n## Doing\n- Billing\n- 2025-05-30: Search", []),
    ],
)
def test_work_in_flight_is_idle_after_thirty_days(repo, page, expected):
    assert repo.write({"NOW.md": page}).found("idle-entry") == expected


def test_an_undated_entry_is_as_old_as_the_last_change_to_its_lines(repo):
    repo.write({"README.md": ""}).commit(date(2025, 1, 1))
    repo.write({"NOW.md": "## Doing\n- Billing\n- Search\n"}).commit(date(2025, 2, 1))
    repo.write({"NOW.md": "## Doing\n- Billing, step 2\n- Search\n"}).commit(date(2025, 5, 30))
    assert repo.found() == ["idle-entry note NOW.md:3"]


def test_undated_entries_are_one_note_for_each_file(repo):
    repo.write({"MEMORY.md": "# Memory\n\nWhat we know.\n\n" + "- A fact.\n" * 40})
    assert repo.found() == ["undated-entry note MEMORY.md:5"]
    assert "39 more" in repo.message("undated-entry")


def test_rules_need_no_date(repo):
    files = {"AGENTS.md": "- Use uv.", "MEMORY.md": "## Iron rules\n- Use uv."}
    assert repo.write(files).found() == []


@pytest.mark.parametrize(
    ("now", "log", "expected"),
    [
        ("Migrate billing to Stripe", "2025-05-30: ✅ Migrated billing to Stripe", "error"),
        ("P2-6: Sync the spec", "2025-05-30: P2-6 done: sync the spec", "error"),
        ("迁移支付系统", "2025-05-30: 迁移支付系统 完成", "error"),
        ("P2-6: Sync the spec", "2025-05-30: P2-6 done: rename the logger", "note"),
        ("Checkout redesign", "2025-05-30: Checkout redesign done. See PR 4.", "note"),
        ("P2-6: Sync the spec", "2025-05-30: P2-7 done: sync the spec", None),
        ("P2-6: Sync the spec", "2025-05-30: P2-6: sync the spec, not done yet", None),
        ("Move billing to Stripe", "2025-05-30: Started to move billing to Stripe", None),
        ("2025-05-31: Move billing to Stripe", "2025-05-30: Done: move billing to Stripe", None),
        ("P2-6: Sync it", "2025-05-20: P2-6 done: sync it\n- 2025-05-30: P2-6 reopened", None),
        (
            "Rotate API keys",
            "2025-04-30: Done: rotate API keys\n- 2025-05-30: Done: rotate API keys",
            None,
        ),
    ],
)
def test_the_logs_last_word_on_a_task_is_held_against_the_page(repo, now, log, expected):
    repo.write({"NOW.md": f"## In flight\n- {now}", "LOG.md": f"- {log}"})
    assert repo.found("done-but-in-flight") == ([f"{expected} NOW.md:2"] if expected else [])


@pytest.mark.parametrize("evidence", ["#12", "a1b2c3d", "`make test`", "src/a.py", "41 tests pass"])
def test_any_pointer_is_evidence(repo, evidence):
    assert repo.write({"LOG.md": f"- 2025-05-30: Done: billing ({evidence})"}).found() == []


def test_an_overloaded_page_says_what_holds_its_bytes(repo):
    pointers = "".join(f"- `docs/part{n}.md`: what part {n} is about\n" for n in range(60))
    repo.write({"NOW.md": f"## Doing\n- {'word ' * 1000}\n\n## Files\n{pointers}"})
    assert "overlong entries hold 5,002, pointers hold 2," in repo.message("overloaded-page")


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": f"\n```\n{TOKEN}\n```"},
        {"MEMORY.md": f"\n<!-- trueup:begin -->\n{TOKEN}\n<!-- trueup:end -->"},
        {"memory.jsonl": f'\n\n{{"observations": ["{TOKEN}"]}}'},
        {"NOW.md": f"## Doing\n\n- 2025-01-01: {TOKEN}"},
        {"NOW.md": f"\n\n{TOKEN}\n" + "filler\n" * 80_000},
    ],
)
def test_a_secret_is_found_anywhere_and_never_repeated(repo, files):
    assert repo.write(files).found("secret") == [f"error {next(iter(files))}:3"]
    assert TOKEN[:12] not in str(repo.check())


def test_a_throwaway_login_or_a_file_outside_git_is_only_a_note(repo):
    files = {
        "AGENTS.md": "postgres://app:s3cr3tpw@localhost/app",
        "CLAUDE.local.md": TOKEN,
        ".gitignore": "*.local.md",
    }
    assert repo.write(files).found("secret") == ["note AGENTS.md:1", "note CLAUDE.local.md:1"]


def test_a_password_among_the_settings_of_a_local_host_is_only_a_note(repo):
    settings = "DB_HOST={}\nDB_USER=shop\nDB_PASSWORD=s3cr3tpw\n\n"
    text = settings.format("localhost") + settings.format("db.internal")
    assert repo.write({"AGENTS.md": text}).found("secret") == [
        "note AGENTS.md:3",
        "error AGENTS.md:7",
    ]


def test_a_stray_nul_or_a_no_break_space_hides_nothing(repo):
    line = "The\xa0password\xa0is\xa0`Tr0ub4dor&3x`, as the other notes here say.\0"
    assert repo.write({"AGENTS.md": line}).found() == ["secret error AGENTS.md:1"]


def test_a_key_from_a_manual_is_no_error(repo):
    header = "-----BEGIN " + "PRIVATE KEY-----"
    sample = "AKIA" + "IOSFODNN7EXAMPLE" + "\n" * 15 + f"{header}\n...\n{header}\n{'MIIEvQ' * 9}"
    assert repo.write({"AGENTS.md": sample}).found() == [
        "secret note AGENTS.md:1",
        "secret error AGENTS.md:18",
    ]


def test_a_root_file_that_memory_mentions_is_no_stray(repo):
    files = {"AGENTS.md": "Keep AUDIT_REPORT.md current.", "AUDIT_REPORT.md": "", "tmp.py": ""}
    assert repo.write(files).found() == ["stray-file note tmp.py:1"]


def test_artifacts_of_one_kind_are_one_note(repo):
    repo.write({f"src/m{n}/__pycache__/a.pyc": "" for n in range(30)})
    assert repo.found() == ["loose-artifact note src/m0/__pycache__:1"]
