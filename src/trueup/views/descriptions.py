"""A first description of a file or folder: from its name, or from what it says of itself."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath

from ..kernel.secrets import find_secret

# Gives the opening of a file, "" for a folder, and None where nothing exists.
Peek = Callable[[str], str | None]
# Each folder's children, with the number of files in each. The root is "".
Tree = dict[str, Counter[str]]

_LONGEST_DESCRIPTION = 110


def name_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def describe(path: str, tree: Tree, peek: Peek) -> str:
    if path in tree:
        fronts = [child for child in sorted(tree[path]) if _FRONT_FILE.fullmatch(name_of(child))]
        own_words = (_own_words(front, peek) for front in fronts)
        text = well_known(path) or next(filter(None, own_words), "") or _contents(path, tree)
    else:
        text = well_known(path) or _own_words(path, peek) or _definitions(path, peek) or _kind(path)
    if len(text) > _LONGEST_DESCRIPTION:
        text = text[:_LONGEST_DESCRIPTION].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    return text.replace("|", "\\|").replace("<!--", "&lt;!--")


def well_known(path: str) -> str:
    name = name_of(path).lower() + "/" * path.endswith("/")
    return next((text for pattern, text in _WELL_KNOWN if re.fullmatch(pattern, name)), "")


def _kind(path: str) -> str:
    suffix = PurePosixPath(path).suffix.lower()[1:]
    kinds = (kind for suffixes, kind in _KINDS if suffix in suffixes.split())
    return next(kinds, f"{suffix.upper()} file" if suffix else "File")


def _contents(folder: str, tree: Tree) -> str:
    names = [
        name_of(path).partition(".")[0]
        for path, _ in sorted(tree[folder].items(), key=lambda child: (-child[1], child[0]))
        if not SAYS_NOTHING.fullmatch(name_of(path))
    ]
    return _listing("Holds", names) or "Folder"


def _definitions(path: str, peek: Peek) -> str:
    if not _kind(path).endswith("source"):
        return ""
    return _listing("Defines", re.findall(_DEFINITION, peek(path) or ""))


def _listing(verb: str, names: list[str]) -> str:
    names = list(dict.fromkeys(name for name in names if name and name[0] != "_"))
    return f"{verb} {', '.join(names[:5])}{', …' * (len(names) > 5)}" if names else ""


def _own_words(path: str, peek: Peek) -> str:
    """What a page or a source file says of itself: its title, or its opening comment."""
    kind = _kind(path)
    if name_of(path) in ("package.json", "Cargo.toml"):
        pattern = r'(?m)^[ \t]{0,4}"?description"?\s*[:=]\s*"([^"\n]+)"'
    elif kind == "Document":
        pattern = _FIRST_PARAGRAPH if _FRONT_FILE.fullmatch(name_of(path)) else _TITLE
    elif kind.endswith(("source", "script")):
        pattern = _HASH_COMMENT if kind.startswith(("Py", "Ruby", "Shell")) else _SLASH_COMMENT
    else:
        return ""
    opening = (peek(path) or "").replace("\r\n", "\n")
    for match in re.finditer(pattern, opening):
        text = next(filter(None, match.groups()), "")
        if _BOILERPLATE.search(text):
            continue
        text = re.sub(r"(?m)^[ \t]*(?:#+|//[/!]?|\*+|>)[ \t]?", "", text)
        text = re.sub(r"!?\[([^\]\n]*)\]\([^)\n]*\)|\*\*|[=~-]{3,}", r"\1", text)
        paragraph = " ".join(re.split(r"\n\s*[\n@]", text.strip())[0].split())
        sentence = re.split(r"(?<!e\.g)(?<!i\.e)\.(?: |$)|。", paragraph)[0].rstrip(":")
        repeats_name = sentence.lower() in (path.lower(), name_of(path).lower())
        if re.search(r"\w", sentence) and not repeats_name:
            return "" if find_secret(paragraph) or not sentence.isprintable() else sentence
    return ""


_DEFINITION = (
    r"(?m)^(?:(?:export|default|public|pub|final|abstract|async|data) )*"
    r"(?:class|def|function|func|fn|fun|struct|enum|trait|interface|(?<=export )const) (\w+)"
)
_TITLE = r"(?m)^title: *['\"]?([^\n'\"]+)|^# +([^\n]+)|^([^\n]+)\n={3,}$"
_FIRST_PARAGRAPH = (
    r"(?:\A|\n\n|(?m:^#[^\n]*\n))(?:> |\*\*)?"
    r"([^\W\d_][^\n]{15,}+(?:\n[^\W\d_][^\n]*)*+)(?!\n[=-]{3})"
)
_HASH_COMMENT = (
    r"(?s)\A(?:#[^\n]*\n|\s)*+r?(?:\"\"\"(.*?)(?:\"\"\"|\Z)|'''(.*?)(?:'''|\Z))"
    r"|\A(?:#![^\n]*\n)?\s*((?:#[^\n]*\n)+)"
)
_SLASH_COMMENT = (
    r"(?s)\A(?:#![^\n]*\n)?\s*(?:/\*[*!]?(.*?)\*/|((?://[^\n]*\n)+))"
    r"|(?m:^)((?://! |// Package )[^\n]*\n(?://[^\n]*\n)*)"
)
_BOILERPLATE = re.compile(
    r"(?i)copyright|\(c\) \d|licen[sc]ed? (?:under|to)|SPDX|eslint|@ts-|coding[:=]|<reference|"
    r"noqa|pylint:|mypy:|ruff:|go:build|frozen_string|shellcheck|@type|\$Id"
)
_FRONT_FILE = re.compile(
    r"(?i)readme\.(?:md|rst|txt)|__init__\.py|doc\.go|(?:mod|lib)\.rs|package\.json|cargo\.toml"
)
SAYS_NOTHING = re.compile(
    r"__init__\.py|py\.typed|__pycache__|\.DS_Store|\.git(?:keep|ignore|attributes)|\.keep|"
    r"\.(?:editorconfig|\w+ignore)|.*\.lock|.*-lock\.(?:json|yaml)|go\.sum"
)
_WELL_KNOWN = (
    (r"readme(\.\w+)?", "Introduction; read it first"),
    (r"(licen[sc]e|copying)(\.md|\.txt|-\w+)?", "Licence"),
    (r"(changelog|changes|history)(\.md|\.rst|\.txt)?", "Changes by release"),
    (r"contributing\.\w+", "How to contribute"),
    (r"memory\.md", "Iron rules and lasting facts"),
    (r"(agents|claude|gemini)\.md", "Instructions for coding agents"),
    (r"pyproject\.toml|setup\.(py|cfg)", "Python package: dependencies and tool settings"),
    (r"requirements.*\.txt", "Python dependencies"),
    (r"package\.json", "Node package: dependencies and scripts"),
    (r"tsconfig.*\.json", "TypeScript compiler settings"),
    (r"cargo\.toml", "Rust package: dependencies and features"),
    (r"go\.mod", "Go module and its dependencies"),
    (r"pom\.xml|build\.gradle(\.kts)?|cmakelists\.txt", "Build definition"),
    (r"makefile|justfile", "Build and development commands"),
    (r"dockerfile", "Container image"),
    (r"(docker-)?compose\.ya?ml", "Containers for running it locally"),
    (r"\.env\.(example|sample|template)", "The environment variables to set"),
    (r"\.mcp\.json", "MCP servers for coding agents"),
    (r"\.(claude|codex|gemini|cursor|opencode)/|opencode\.jsonc?", "Coding agent settings"),
    (r"\.trueup/", "Project memory: settings and journal; written by trueup"),
    (r"\.github/", "GitHub workflows and settings"),
    (r"\.(vscode|idea)/", "Editor settings"),
    (r"tests?/|__tests__/", "Tests"),
    (r"fixtures/|testdata/", "Test data"),
    (r"docs?/", "Documentation"),
    (r"examples?/", "Examples"),
    (r"migrations/", "Database migrations"),
    (r"locales?/", "Translations"),
    (r"vendor/|third_party/|node_modules/", "Other people's code"),
    (r"assets/|static/|public/", "Static files"),
)
_KINDS = (
    ("md mdx rst txt adoc", "Document"),
    ("py pyi", "Python source"),
    ("js jsx mjs cjs", "JavaScript source"),
    ("ts tsx mts", "TypeScript source"),
    ("go", "Go source"),
    ("rs", "Rust source"),
    ("rb", "Ruby source"),
    ("java", "Java source"),
    ("kt", "Kotlin source"),
    ("swift", "Swift source"),
    ("cs", "C# source"),
    ("c h cc cpp hpp", "C or C++ source"),
    ("sh bash zsh", "Shell script"),
    ("png jpg jpeg gif svg webp ico", "Image"),
)
