import json
from datetime import date

import pytest

from trueup.adopt.reading import read_files
from trueup.errors import BadInput

ENTITY = {"type": "entity", "name": "API", "entityType": "Service", "observations": ["On 8080"]}
ISSUE = {
    "id": "ab-12",
    "title": "Rate limits",
    "status": "in_progress",
    "priority": 0,
    "issue_type": "bug",
    "created_at": "2025-03-01T10:00:00Z",
    "updated_at": "2025-03-04T23:50:01.123456789-08:00",
}


def read(*lines, path="memory.jsonl"):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return read_files({path: text})[path]


@pytest.mark.parametrize(
    ("record", "key", "text"),
    [
        (ENTITY, "api", "API (Service)\n- On 8080"),
        (
            {"type": "relation", "from": "API", "to": "Store", "relationType": "uses"},
            "api.uses.store",
            "API uses Store",
        ),
        ({"name": "API", "observations": ["On 8080"], "createdAt": 1}, "api", "API\n- On 8080"),
        ({"type": "dev_flow", "content": "Use watch"}, "dev-flow", "dev flow: Use watch"),
        (
            {"entityName": "API", "observation": "On 8080", "source": "app.py"},
            "api-on-8080",
            "API: On 8080\nSource: app.py",
        ),
    ],
)
def test_each_line_of_a_memory_graph_is_one_fact(record, key, text):
    [entry] = read(record).found

    assert (entry.namespace, entry.key, entry.text, entry.dated) == ("facts", key, text, None)


def test_json_lines_are_known_by_content_whatever_the_file_is_called():
    assert read(ENTITY, path="memory.txt").found[0].key == "api"


def test_a_large_entity_goes_into_parts_that_lose_no_observation():
    observations = [f"Observation {n} " + "x" * 90 for n in range(100)]

    found = read(ENTITY | {"observations": observations}).found

    assert max(len(entry.text) for entry in found) <= 4000
    assert [line[2:] for e in found for line in e.text.split("\n")[1:]] == observations


def test_notes_of_one_type_get_an_address_each():
    found = read(*({"type": "tip", "content": text} for text in ("a", "b", "b"))).found

    assert len({entry.key for entry in found}) == 3


def test_an_issue_is_work_under_its_id_without_its_peoples_addresses():
    blocker = {"issue_id": "ab-12", "depends_on_id": "ab-3", "type": "blocks"}
    more = {"description": "Per token", "dependencies": [blocker], "owner": "a@example.org"}

    [entry] = read(ISSUE | more | {"labels": None}).found

    assert (entry.namespace, entry.key, entry.done) == ("work", "ab-12", False)
    assert entry.text == "Rate limits (in progress, P0, bug)\nPer token\nDepends on ab-3"
    assert entry.dated == date(2025, 3, 4)


def test_a_closed_issue_is_done_on_the_day_it_closed():
    [entry] = read(ISSUE | {"status": "Closed", "closed_at": "2025-03-02T08:00:00Z"}).found

    assert (entry.done, entry.dated) == (True, date(2025, 3, 2))


def test_of_two_lines_for_one_issue_the_later_update_wins():
    reading = read(ISSUE | {"status": "closed", "updated_at": "2025-04-01T00:00:00Z"}, ISSUE)

    assert [entry.done for entry in reading.found] == [True]
    assert [(skip.line, skip.reason) for skip in reading.skipped] == [(2, "replaced by line 1")]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"type":"entity","name":"Cut', "cut short"),
        ("[1, 2]", "not a JSON object"),
        ("[" * 100_000, "not JSON"),
        ({"level": "info"}, "unknown shape"),
        (ENTITY | {"observations": 3}, "$.observations"),
        ({"name": " ", "observations": []}, "no name"),
        (ISSUE | {"status": "tombstone"}, "deleted"),
    ],
    ids=range(7),
)
def test_an_odd_line_is_skipped_with_a_reason_and_the_rest_is_read(line, reason):
    reading = read(line, "", ENTITY)

    [skip] = reading.skipped
    assert skip.line == 1
    assert reason in skip.reason
    assert ([entry.line for entry in reading.found], reading.structure_lines) == ([3], 1)


@pytest.mark.parametrize("text", ['{"level": "info"}', '{\n  "name": "app"\n}', '[{"a": 1}]'])
def test_json_with_no_known_line_is_refused_by_name(text):
    with pytest.raises(BadInput, match=r"data\.json is neither .*line 1"):
        read(text, path="data.json")


@pytest.mark.parametrize(
    ("given", "shown"), [(0, "P0"), ("1", "P1"), ("P2", "P2"), ("high", "high")]
)
def test_an_issue_keeps_its_priority_however_it_is_spelt(given, shown):
    line = json.dumps({"id": "ab-1", "title": "Search", "status": "open", "priority": given})

    [entry] = read_files({"issues.jsonl": line})["issues.jsonl"].found

    assert entry.text == f"Search (open, {shown})"
