"""Whatever comes in, the parsers answer or name the fault. `TRUEUP_FUZZ` sets how hard to try."""

import json
import os
import resource
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMMAND, Repo

from trueup import BadInput, TrueupError
from trueup.adopt.reading import read_files
from trueup.client_facts import CLIENTS
from trueup.clients.hooks import EVENTS
from trueup.clients.install import plan_install, plan_uninstall
from trueup.clients.shapes import HookCall
from trueup.journal import lines
from trueup.kernel.address import parse_address, parse_ref
from trueup.kernel.travel import malformed
from trueup.views.block import BEGIN, END

fuzz = settings(max_examples=int(os.environ.get("TRUEUP_FUZZ", "60")))


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=14).map("".join)


addresses = made_of(
    "facts", "work", "scratch", "policy", "/", "/", "@", "1", ".", "a", "É", "İ", "価"
)
markdown = made_of(
    *(
        "\n",
        "\n",
        "\r\n",
        "- ",
        "  - ",
        "1. ",
        "# ",
        "## Done",
        "| a | b |",
        "|---|---|",
        "```",
        "---",
    ),
    *(
        "[x] ",
        "[2025-03-04] ",
        "03/04/2025",
        "**a**: ",
        "word",
        "完了",
        BEGIN,
        END,
        "## Not in the log",
    ),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | addresses,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


def objects(*keys):
    return st.dictionaries(st.sampled_from(keys), json_values, max_size=5)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("fuzzed"))
    repo.ok("init", "--client", "claude")
    repo.put("a", "alpha")
    return repo


@fuzz
@given(addresses)
def test_an_address_or_ref_that_parses_parses_to_itself(text):
    with suppress(BadInput):
        assert parse_address(parse_address(text)) == parse_address(text)
    with suppress(BadInput):
        assert parse_ref(str(parse_ref(text))) == parse_ref(text)


@fuzz
@given(
    st.sampled_from(
        ["recall", "remember", "brief", "log", "why", "impact", "delegate", "receipts"]
    ),
    st.lists(addresses | markdown | st.just("\udcff") | st.just("9" * 30), max_size=2),
    st.lists(
        st.tuples(
            st.sampled_from(
                ["--source", "--in", "--at", "--until", "--based-on", "--limit", "--why"]
            ),
            addresses | st.sampled_from(["\udcff", "9" * 30, "0001-01-01", "9999-12-31", "a@1"]),
        ),
        max_size=2,
    ),
)
def test_any_arguments_get_one_json_object_and_a_known_exit_code(shop, command, words, options):
    result = shop.cli(
        command, "--json", *(f"{name}={value}" for name, value in options), "--", *words
    )
    assert result.code in (0, 1, 2, 3)
    assert result.json["ok"] == (result.code == 0)


@pytest.fixture(scope="module")
def tools(shop):
    with shop.mcp() as call:
        yield call


@fuzz
@given(
    st.sampled_from(["brief", "recall", "remember", "delegate", "closeout", "why"]),
    objects(*"task query in at limit address text source based_on until writes scopes ref".split())  # noqa: SIM905
    | objects("plan", "facts", "decisions", "done", "surprises", "depth", "flag", "retire"),
)
def test_any_tool_arguments_get_a_reply(tools, tool, arguments):
    answer = tools(tool, **arguments, context=tools("brief").context)
    assert answer.text.startswith(("refused (", "error (")) == answer.failed


@fuzz
@given(objects("v", "seq", "kind", "address", "body", "at", "data", "parents", "id"), st.data())
def test_a_changed_journal_line_is_reported(shop, changes, data):
    sound = min((shop.root / ".trueup/journal").glob("*/*")).read_bytes().splitlines()[0]
    changed = json.dumps(json.loads(sound) | changes).encode()
    cut = sound[: data.draw(st.integers(1, len(sound) - 1))] + data.draw(st.binary(max_size=3))
    for content in (changed, cut):
        with suppress(TrueupError):
            for line in lines.parse("file", content):
                intact = line.event and not malformed(line.event)
                assert not intact or line.event.id == json.loads(sound)["id"]


@fuzz
@given(markdown)
def test_every_line_of_any_markdown_is_accounted_for(text):
    with suppress(BadInput):
        (reading,) = read_files({"notes.md": text}).values()
        assert reading.structure_lines >= 0
        for found in reading.found:
            address = f"{found.namespace}/{found.domain}/{found.key}"
            assert parse_address(address) == address
            assert found.text.strip()


@fuzz
@given(markdown, markdown)
def test_no_word_typed_in_or_around_a_view_is_lost(shop, inside, outside):
    shop.write("LOG.md", f"{BEGIN}\n{inside}\n{END}\n{outside}")
    before = shop.read("LOG.md").count("word")
    assert shop.cli("sync").code in (0, 1)
    assert shop.read("LOG.md").count("word") == before


@fuzz
@given(
    st.sampled_from(list(CLIENTS)),
    st.sampled_from(EVENTS),
    objects("session_id", "cwd", "prompt", "tool_name", "tool_input", "toolArgs", "agent_id").map(
        json.dumps
    )
    | st.text(),
)
def test_any_hook_input_is_read_without_a_fault(client, event, stdin):
    output = HookCall(client, event, stdin).inject("text")
    assert not output or json.loads(output)


@fuzz
@given(
    objects("hooks", "mcpServers", "permissions", "other").map(json.dumps)
    | made_of("{", "}", "[", "]", '"hooks"', ":", ",", "// note\n", "/*", "*/", " ", "\n", "1")
)
def test_any_client_config_is_the_same_after_install_and_uninstall(tmp_path_factory, text):
    repo = Repo(tmp_path_factory.mktemp("client"))
    repo.write(".gemini/settings.json", text)
    plan_install(repo.root, [CLIENTS["gemini"]]).apply(lambda _: True)
    plan_uninstall(repo.root).apply(lambda _: True)
    assert repo.read(".gemini/settings.json") == text


@pytest.mark.parametrize(
    "script",
    [
        "yes | {} remember a - --source s",
        "yes | {} closeout --context $({} brief | tail -1 | cut -c10-)",
        "truncate -s 4G big.md; {} import big.md",
        "truncate -s 4G big.md; {} shadow diff big.md",
        "truncate -s 4G big.md; {} words scan big.md",
        "{} recall $(yes word | head -30000)",
    ],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(repo, script):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    command = script.replace("{}", " ".join(COMMAND))
    done = subprocess.run(command, shell=True, cwd=repo.root, preexec_fn=cap, capture_output=True)
    assert done.returncode in (2, 3), done.stderr
    assert b"Traceback" not in done.stderr
