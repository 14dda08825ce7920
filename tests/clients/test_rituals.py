import pytest

from trueup.clients.rituals import ritual_in


@pytest.mark.parametrize(
    ("prompt", "ritual"),
    [
        ("wrap up", "closeout"),
        ("OK, let's WRAP-UP for today!", "closeout"),
        ("Looks good. Can we wrap it up?", "closeout"),
        ("commit and wrap up 🙏", "closeout"),
        ("tests pass, wrap up", "closeout"),
        ("wrap up and push", "closeout"),
        ("fix the typo\r\nwrap up please", "closeout"),
        ("Note this: we use UTC everywhere", "decision"),
        ("note this we chose Postgres", "decision"),
        ("We are dropping Redis - note this.", "decision"),
        ("No, that’s wrong, the port is 8080", "failure"),
        ("thats wrong because it's cached", "failure"),
        ("note this for later", "decision"),
        ("that is wrong use pnpm", "failure"),
    ],
)
def test_a_phrase_said_on_its_own_starts_its_ritual(prompt, ritual):
    assert ritual_in(prompt) == ritual


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "wrap up the call in a try block",
        "wrap it up in a function",
        "wrap up the session handling",
        "don't wrap up yet",
        "before you wrap up, run the tests",
        "wrap up later",
        'Name the button "wrap up".',
        "Name the button 'Done. Wrap up.' instead",
        "Change the label to: wrap up",
        "Add buttons for save, wrap up, cancel",
        "run scripts/wrap-up.sh",
        "wrap-up.sh fails",
        "wrap up()",
        "It prints:\n```\nwrap up\n```",
        "> wrap up\nWhat did they mean?",
        "fix everything that's wrong",
        "If that's wrong, tell me",
        "note this function's arguments in the docs",
        "denote this",
    ],
)
def test_a_phrase_that_is_part_of_a_task_starts_nothing(prompt):
    assert ritual_in(prompt) is None


@pytest.mark.parametrize(
    ("phrase", "alone", "in_a_task"),
    [
        ("收尾", "好了，今天先收尾吧。", "把收尾函数改成异步"),
        ("締め", "では、締めお願いします", "締め切りを確認して"),
        ("마무리", "이제 마무리해 줘", "마무리 함수를 고쳐"),
        ("Feierabend", "Gut, jetzt FEIERABEND!", "Feierabend als Status anlegen"),
        ("закругляемся", "Ладно, закругляемся на сегодня", "закругляемся с этим багом после теста"),
        ("خلاص", "شكرا، خلاص", "اكتب خلاص في الملف"),
        ("/done", "/done", "open src/done"),
        ("lid", "so lid", "solid"),
    ],
)
def test_the_users_own_words_work_in_any_script(phrase, alone, in_a_task):
    words = {"closeout": [phrase, " "]}
    assert ritual_in(alone, words) == "closeout"
    assert ritual_in(in_a_task, words) is None


def test_words_after_a_long_paste_count_and_words_inside_it_do_not():
    paste = "a line of a log\n" * 1000
    assert ritual_in(f"{paste}That's wrong.") == "failure"
    assert ritual_in(f"{paste}That's wrong.\n{paste}") is None
