import re

import pytest

from trueup.errors import BadInput
from trueup.views.project_map import (
    END,
    is_handwritten,
    missing_from_index,
    peek_in,
    update_index,
)

SHOP = {
    "README.md": "# Shop",
    "uv.lock": "",
    "src/shop/__init__.py": '"""The web shop."""',
    "src/shop/cart.py": '"""Carts and their totals. More."""',
    "src/shop/pay.py": "def charge(): ...\ndef _retry(): ...",
    "tests/test_cart.py": "",
}


def update(text, files, renames=None):
    return update_index(text, files, renames or {}, files.get)


def rows(text):
    return dict(re.findall(r"(?m)^\| `(.*?)` \| (.*) \|\r?$", text))


def moved(files, old, new):
    renames = {path: path.replace(old, new) for path in files if old in path}
    return {renames.get(path, path): text for path, text in files.items()}, renames


def test_a_small_project_is_mapped_file_by_file_in_its_own_words():
    assert list(rows(update(None, SHOP).text).items()) == [
        ("README.md", "Introduction; read it first"),
        ("src/shop/", "The web shop"),
        ("src/shop/cart.py", "Carts and their totals"),
        ("src/shop/pay.py", "Defines charge"),
        ("tests/", "Tests"),
    ]


@pytest.mark.parametrize(
    ("path", "opening", "description"),
    [
        ("a.py", '#!/bin/python\n# Copyright X\n\n"""Sums | totals."""', r"Sums \| totals"),
        ("a.ts", "/**\r\n * Talks to\r\n * the API.\r\n * @module a\r\n */", "Talks to the API"),
        ("a.js", "// Copyright X\nexport const run = 1\nconst no = 2", "Defines run"),
        ("a.sh", "#!/bin/sh\n# Deploys the site\nset -e", "Deploys the site"),
        ("a.md", "---\ntitle: 部署指南\n---\n", "部署指南"),
        ("a.md", f"# Ends {END}", "Ends &lt;!-- /trueup:index -->"),
        ("a.py", "# token: ghp_" + "aB3dE5gH7jK9" * 3 + "\n", "Python source"),
        (".env", "# The production password\n", "File"),
    ],
)
def test_a_description_is_what_the_file_says_of_itself(path, opening, description):
    assert rows(update(None, {path: opening}).text) == {path: description}


def test_a_big_repository_gets_a_short_map_that_stays_short_as_it_grows():
    files, text = {}, None
    for package in range(12):
        for number in range(300 + package * 50):
            files[f"packages/p{package}/src/m{number % 40}/f{number}.ts"] = ""
        text = update(text, files).text
        assert missing_from_index(text, files) == []
    assert len(rows(text)) < 80
    assert {f"packages/p{package}/src/" for package in range(12)} <= set(
        rows(update(None, files).text)
    )
    assert all(any(row.startswith(f"packages/p{n}/") for row in rows(text)) for n in range(12))


@pytest.mark.parametrize(
    ("old", "new", "row"),
    [("cart.py", "basket.py", "src/shop/basket.py"), ("src/shop/", "app/", "app/cart.py")],
)
def test_a_persons_description_follows_a_rename(old, new, row):
    text = update(None, SHOP).text.replace("Carts and their totals", "Mine")
    text = text.replace("The web shop", "My folder")

    result = update(text, *moved(SHOP, old, new))

    assert rows(result.text)[row] == "Mine"
    assert rows(result.text)[row.rpartition("/")[0] + "/"] == "My folder"
    assert result.dropped == {}


def test_a_move_that_git_has_not_seen_is_followed_by_name():
    text = update(None, SHOP).text.replace("Carts and their totals", "Mine")
    files, _ = moved(SHOP, "src/shop/cart.py", "lib/cart.py")
    assert rows(update(text, files).text)["lib/cart.py"] == "Mine"


def test_renames_are_followed_to_the_end_of_a_chain():
    text = update(None, {"a.py": "# Mine\n"}).text
    result = update(text, {"c.py": ""}, {"a.py": "b.py", "b.py": "c.py"})
    assert (rows(result.text), result.renamed) == ({"c.py": "Mine"}, {"a.py": "c.py"})


def test_new_files_are_missing_until_added_and_deleted_ones_are_reported():
    text = update(None, SHOP).text
    files = SHOP | {"src/shop/tax.py": "", "tests/test_tax.py": ""}
    del files["src/shop/pay.py"]

    assert missing_from_index(text, files) == ["src/shop/tax.py"]
    result = update(text, files)
    assert result.added == ["src/shop/tax.py"]
    assert result.dropped == {"src/shop/pay.py": "Defines charge"}


def test_nothing_that_a_person_typed_is_lost():
    typed = "tests/test_cart.py | Slow | see CI\n| tests/*.py | Any |\nAsk before moving things.\n"
    text = "Mine above.\n" + update(None, SHOP).text.replace(END, typed + END) + "Mine below.\n"

    result = update(text.replace("\n", "\r\n"), SHOP).text

    assert rows(result)["tests/test_cart.py"] == "Slow | see CI"
    assert rows(result)["tests/*.py"] == "Any"
    assert result.startswith("Mine above.\r\n")
    assert result.endswith(f"{END}\r\n\r\nAsk before moving things.\r\nMine below.\r\n")
    assert "\n" not in result.replace("\r\n", "")
    assert update(result, SHOP).text == result


def test_a_header_in_other_words_stays_the_header():
    text = update(None, SHOP).text.replace("| path | what it is |", "| 路径 | 说明 |")
    again = update(text, SHOP)
    assert (again.text, again.dropped) == (text, {})


def test_odd_file_names_keep_their_rows():
    files = dict.fromkeys(["a|b.md", "c`d.md", "my notes.md", "[id].ts", "日本.md", "x\ny"], "")
    first = update(None, files)
    again = update(first.text, files)
    assert len(first.added) == 5
    assert (again.text, again.added, again.dropped) == (first.text, [], {})


def test_a_handwritten_index_is_never_taken_over_but_its_gaps_are_named():
    text = "# Map\n- [readme](./README.md)\n- `src/`: the code\n"
    assert is_handwritten(text)
    assert update(text, SHOP).text == text
    assert missing_from_index(text, SHOP) == ["tests/"]


def test_a_lost_marker_is_an_error_not_a_guess():
    with pytest.raises(BadInput, match="markers"):
        update(update(None, SHOP).text.replace(END, ""), SHOP)


def test_a_link_is_not_read(tmp_path):
    (tmp_path / "real.md").write_text("# Title")
    (tmp_path / "link.md").symlink_to("real.md")
    assert list(map(peek_in(tmp_path), ["real.md", "link.md", "no.md"])) == ["# Title", "", None]
