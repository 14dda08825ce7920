import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.kernel.words import WordMatcher, normalize


def occurs(word, text):
    return WordMatcher([normalize(word)]).find(text) == [normalize(word)]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("ass", "a class, an (ass)"),
        ("slave", "is_slave_node"),
        ("slave", "facts/db/slave-lag"),
        ("c++", "C++17"),
        (".net", "ASP.NET Core"),
        ("--force", "push --force"),
    ],
)
def test_punctuation_bounds_a_word(word, text):
    assert occurs(word, text)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("ass", "class assets"),
        ("java", "JavaScript"),
        ("c++", "abc++"),
        (".net", "a .network"),
        ("--force", "by force"),
        ("caf", "cafe\u0301"),
        ("кот", "котёл"),
        ("कम", "कमी"),
        ("ass", "cl\u00adass"),
        ("dry run", "dry runner"),
    ],
)
def test_part_of_a_longer_word_is_no_match(word, text):
    assert not occurs(word, text)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("Straße", "STRASSE"),
        ("café", "CAFE\u0301"),
        ("falcon", "ＦＡＬＣＯＮ"),
        ("falcon", "𝐅𝐚𝐥𝐜𝐨𝐧"),
        ("falcon", "fal\u200bc\u00ado\ufe0fn"),
        ("istanbul", "İSTANBUL"),
        ("don't", "don’t"),
        ("ガス", "ｶﾞｽ"),
    ],
)
def test_case_and_unicode_form_make_no_difference(word, text):
    assert occurs(word, text)


@pytest.mark.parametrize("gap", [" ", "\r\n  ", "\t", "\u00a0", "\u3000", "-", "_"])
def test_a_phrase_spans_white_space_and_the_joints_of_a_name(gap):
    assert occurs("dry run", f"a dry{gap}run")


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("机密", "这是机密文件"),
        ("パスワード", "新しいパスワードです"),
        ("비밀", "이것은비밀입니다"),
        ("ความลับ", "นี่คือความลับของเรา"),
        ("api", "调用API接口"),
        ("机密", "top机密2"),
        ("a股", "买入A股"),
    ],
)
def test_scripts_without_spaces_need_no_boundary(word, text):
    assert occurs(word, text)


def test_overlapping_words_are_each_reported_once():
    matcher = WordMatcher(["red", "red line", "line up", "blue", "red", ""])

    assert matcher.find("Red line up, red again") == ["red", "red line", "line up"]


@given(st.text().map(normalize).filter(bool))
def test_a_stored_word_is_found_in_a_sentence(word):
    assert WordMatcher([word]).find(f"see {word} here") == [word]
