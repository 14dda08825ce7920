import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Repo

from trueup import Write

FACTS = {
    "finance/pricing": "The Pro plan costs $20 a month",
    "finance/refunds": "Refunds are paid within 14 days",
    "api/auth": "Call getUserById before checking the session in src/auth/login.py",
    "api/limits": "MAX_RETRY_COUNT is 5, and the rate-limiter allows 100 requests",
    "build/cpp": "The engine is written in C++ and the editor in C#",
    "build/force": "Never pass --force-with-lease to the release script",
    "zh/db": "生产环境的数据库连接池大小设置为五十",
    "ja/camera": "カメラデータはメッセージパックでシリアライズされます",
    "ko/deploy": "배포는 금요일에 하지 않습니다",
    "fr/menu": "Le café ouvre à Zürich",
    "ru/cache": "Кэш очищается каждую ночь",
    "hi/note": "भुगतान सोमवार को होता है",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("search"))
    repo.ok("init")
    with repo.open() as memory:
        memory.remember_all([Write(address, text, "notes") for address, text in FACTS.items()])
        yield memory


@pytest.mark.parametrize(
    ("query", "address"),
    [
        ("How much does the Pro plan cost?", "finance/pricing"),
        ("$20", "finance/pricing"),
        ("refund", "finance/refunds"),
        ("refu", "finance/refunds"),
        ("src/auth/login.py", "api/auth"),
        ("login.py", "api/auth"),
        *((name, "api/auth") for name in ("getUserById", "get_user_by_id", "GETUSERBYID", "user")),
        *((name, "api/limits") for name in ("maxRetryCount", "max-retry-count", "rate limiter")),
        ("c++", "build/cpp"),
        ("--force-with-lease", "build/force"),
        *((words, "zh/db") for words in ("数据库", "连接池有多大？", "池")),
        *((words, "ja/camera") for words in ("シリアライズ", "ｶﾒﾗ", "カメラの形式は何ですか")),
        ("배포", "ko/deploy"),
        ("cafe zurich", "fr/menu"),
        ("КЭШ", "ru/cache"),
        ("भुगतान", "hi/note"),
    ],
)
def test_a_query_finds_its_fact_first(shop, query, address):
    assert shop.recall(query).entries[0].address == f"facts/{address}"


@given(st.text() | st.text("\"'*^:(){}-+ NEARORANDT§¤/@1"))
def test_any_text_is_a_valid_query(shop, query):
    assert {entry.text for entry in shop.recall(query).entries} <= set(FACTS.values())


def test_an_address_that_does_not_exist_finds_nothing_else(shop):
    assert shop.recall("facts/finance/tax").entries == shop.recall("finance/tax").entries == []


def test_a_place_narrows_a_search_and_alone_lists(shop):
    assert shop.recall("pro plan", within="facts/api").entries == []
    assert len(shop.recall(within="facts/api").entries) == 2
    assert shop.recall(within="facts", limit=5).as_json()["left_out"] == len(FACTS) - 5


def test_only_current_values_are_searched(repo):
    repo.put("db", "We use MongoDB")
    repo.put("db", "We use PostgreSQL")
    repo.put("mail", "Mail goes through Sendmail")
    repo.put("mail", None, retire=True)
    assert repo.texts("mongodb") == repo.texts("sendmail") == []
    assert repo.texts("postgresql") == ["We use PostgreSQL"]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """5,000 facts of common words, the oldest of which has been replaced."""
    repo = Repo(tmp_path_factory.mktemp("crowded"))
    repo.ok("init")
    words, chance = [f"{a}{b}" for a in "bcdfg" for b in ("al", "om", "ut", "ix")], random.Random(1)
    repo.put("finance/pricing", "The plan price for teams is $20")
    repo.put("finance/pricing", "The plan price for teams is $25")
    with repo.open() as memory:
        for start in range(0, 5_000, 100):
            writes = [
                Write(f"d{i % 40}/k{i}", f"{['plan', 'price', 'teams'][i % 3]} {i} {text}", "s")
                for i in range(start, start + 100)
                for text in [" ".join(chance.choices(words, k=25))]
            ]
            memory.remember_all(writes)
        yield memory


def test_an_old_fact_is_found_by_words_that_are_each_common(crowded):
    assert crowded.recall("what is the plan price for teams?").entries[0].text.endswith("$25")


@pytest.mark.parametrize("task", ["", "set the plan price for teams", "bal com dut fix " * 500])
def test_with_5000_facts_the_brief_keeps_its_limit_and_says_what_it_left_out(crowded, task):
    reply = crowded.brief(task)
    brief = str(reply)
    (left_out,) = re.findall(r"([\d,]+) more facts left out: recall", brief)
    assert len(brief) < 9_000
    assert int(left_out.replace(",", "")) + len(reply.entries) == 5_001
    assert "$20" not in brief
    assert ("$25" in brief) == task.startswith("set")


def test_the_brief_keeps_its_limit_when_every_part_of_it_is_full(repo, memory):
    def fill(namespace, count, **options):
        texts = (f"topic {namespace} {i} " + "word " * (i % 9 * 40) for i in range(count))
        return [
            Write(f"{namespace}/{'d' * 90}{i}/k", t, "s", **options) for i, t in enumerate(texts)
        ]

    memory.remember_all(fill("facts", 50, until="2000-01-01"))
    context = memory.recall(within="facts").context
    with repo.open() as other:
        other.remember_all(fill("facts", 50), context=other.recall(within="facts").context)
        other.remember_all(fill("work", 50) + fill("sensors", 50))
        other.remember_all(
            [Write(f"work/done{i}", "finished " * 30, "s", done=True) for i in range(50)]
        )
        other.remember_all([Write(f"rule{i}", f"rule {i}", "s", rule=True) for i in range(50)])
        other.remember_all(
            [Write(f"pin{i}", f"{i} " + "p" * 1_180, "s", pin=True) for i in range(4)]
        )
    reply = memory.brief("topic", context=context)
    assert len(str(reply)) < 9_000
    assert sum(entry.pinned for entry in reply.entries) == 4


def test_long_values_on_other_branches_crowd_out_neither_the_brief_nor_the_value(repo):
    repo.put("price", "Pro is $20", pin=True)
    for n in range(4):
        repo.git("switch", "-q", "-C", f"branch{n}", "main")
        repo.put("price", f"{n} " + "word " * 700)
    repo.git("switch", "-q", "main")
    with repo.mcp() as call:
        brief = call("brief")
        assert len(brief.text) < 9_000
        assert "UNMERGED" in brief.text
        assert "Pro is $20" in call("recall", query="price", context=brief.context).text


def test_a_path_that_looks_like_an_address_is_found_and_a_similar_address_is_not(repo):
    repo.put("bundle", "The bundle is written to output/dist/app.js")
    repo.put("finance/pricing-eu", "These facts are about pricing in the EU")
    assert repo.texts("output/dist/app.js") == ["The bundle is written to output/dist/app.js"]
    assert repo.texts("facts/finance/pricing") == []
