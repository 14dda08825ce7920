"""Links and imports that lead nowhere."""

import posixpath
import re
from collections.abc import Iterator

from ...client_facts import CLIENTS
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..references import Form, Reference, has_extension
from ..resolving import found_at, is_anchored, last_seen, missing, next_step, readings
from ..roles import MARKDOWN, Role
from ..tree import Tree
from ..workspace import Workspace, is_within

_FOLLOW_IMPORTS = {client.new_entry_file for client in CLIENTS.values()} - {"AGENTS.md"}
_PAGE_OF_GITHUB = re.compile(
    r"(?:^|\.\./)(?:actions/workflows|blob|raw|issues|pull|releases)/(?!.*\.md$)"
)
ILLUSTRATION = re.compile(
    r"\b(?:e\.g\.|eg\b|for (?:example|instance)|such as|examples?\W{0,3}:|format\W{0,3}:|like\b)"
    r"|例えば|例[:：]|例如|比如|示例|예[:：]|예를 들어|예시|например",
    re.I,
)
# A link with such a text shows how links are written.
_SAMPLE_LINK = re.compile(r"\[(?:title|label|name|description|alt|(?:link |alt )?text)\]\(", re.I)


def _is_illustration(document: Document, reference: Reference) -> bool:
    line, start = document.prose[reference.line - 1], reference.column
    return bool(ILLUSTRATION.search(line[:start][-80:]) or _SAMPLE_LINK.match(line, start))


def _is_page_of_a_site(tree: Tree, link: Reference) -> bool:
    """`/guide`, `guide/` and `guide.html` are built from `guide.md`; `/a.png` is in `public/`."""
    page = link.path.removesuffix(".html")
    if link.target.startswith("/") and tree.has_ending(link.path[1:]):
        return True
    return any(tree.namesakes(f"{page}{end}") for end in (".md", ".mdx", ".rst")) or (
        page == link.path and bool(tree.namesakes(f"{page}.html"))
    )


def _level(tree: Tree, document: Document, link: Reference) -> Level | None:
    """A link can also be a route of a web site, or a path on someone's machine."""
    if _PAGE_OF_GITHUB.search(link.path) or _is_page_of_a_site(tree, link):
        return None
    if link.target.startswith("/"):
        is_file = has_extension(link.path) and is_anchored(tree, document, link)
    elif has_extension(link.path):
        is_file = " " not in link.path or link.path.endswith(MARKDOWN)
    else:
        is_file = is_anchored(tree, document, link)
    if is_file or last_seen(tree, document, link):
        return Level.NOTE if _is_illustration(document, link) else Level.ERROR
    return Level.NOTE if link.target.endswith("/") and link.target[0] != "/" else None


def _dead_links(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    links = [
        (document, link)
        for document in workspace.pages()
        for link in document.references
        if link.form is Form.LINK
    ]
    for document, link in missing(tree, links):
        if not (link.leads_row and document.is_index) and (level := _level(tree, document, link)):
            advice = next_step(tree, link, "Correct the link or remove it.")
            problem = f"The link to {link.target} is dead."
            yield Hit(level, document.path, link.line, problem, advice)
    yield from filter(None, (_astray(workspace, *each) for each in links))
    yield from _dead_wiki_links(workspace)


def _astray(workspace: Workspace, document: Document, link: Reference) -> Hit | None:
    """The file is there, but the link climbs too few folders or names a heading that is not."""
    tree, climbs = workspace.tree, link.target.startswith("../")
    if not (link.anchor or climbs) or not (path := found_at(tree, document, link)):
        return None
    if climbs and path in tree.files and path != readings(tree, document, link)[0]:
        problem = f"The link to {link.target} is dead from this file's folder."
        advice = f"Write {_from_folder_of(tree, document, path)}."
        return Hit(Level.NOTE, document.path, link.line, problem, advice)
    page = workspace.document(path) if link.anchor and path.endswith(MARKDOWN) else None
    if page and page.text.strip() and link.anchor != "top" and not page.has_anchor(link.anchor):
        problem = f"{path} has no heading for #{link.anchor}."
        return Hit(Level.NOTE, document.path, link.line, problem, "Correct the link.")
    return None


def _from_folder_of(tree: Tree, document: Document, path: str) -> str:
    return posixpath.relpath(tree.root / path, (tree.root / document.path).parent)


def _dead_wiki_links(workspace: Workspace) -> Iterator[Hit]:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", posixpath.basename(name).lower().removesuffix(".md"))

    for folder in workspace.memory_folders:
        links = [
            (document, link)
            for document in workspace.pages()
            if is_within(document.path, folder)
            for link in document.references
            if link.form is Form.WIKI and not link.seems_made_up
        ]
        if not links:
            continue
        names = {plain(path) for path in workspace.roles}
        for path in workspace.roles:
            if is_within(path, folder) and (note := workspace.document(path)):
                titles = re.findall(r"(?m)^(?:name:|title:|#) (.+)", note.text[:1000])
                names.update(map(plain, titles))
        for document, link in links:
            if plain(link.target) not in names and not workspace.tree.namesakes(link.target):
                problem = f"No note is named [[{link.target}]]."
                advice = "Write the note or correct the name."
                yield Hit(Level.NOTE, document.path, link.line, problem, advice)


DEAD_LINK = FileControl(
    name="dead-link",
    group=Group.CHANGE_CONDUCTION,
    symptom="A link in the instructions is broken since its target moved.",
    why="An agent that is sent to a missing file guesses at what it said.",
    owner="whoever moved the file",
    evidence="the link, and the list of files",
    flags={"AGENTS.md": "Follow the [setup guide](docs/setup.md).\n"},
    passes={"AGENTS.md": "Follow the [setup guide](docs/setup.md).\n", "docs/setup.md": ""},
    scan=_dead_links,
)


def _is_import(tree: Tree, document: Document, mention: Reference) -> bool:
    """An `@` also starts a package, a decorator, a tag and a person's name."""
    if mention.target.startswith("/") or _is_illustration(document, mention):
        return False
    if mention.path.endswith((*MARKDOWN, ".txt")) or mention.target.startswith(("./", "../")):
        return True
    return has_extension(mention.path) and is_anchored(tree, document, mention)


def _from_the_wrong_folder(tree: Tree, document: Document, mention: Reference) -> Hit | None:
    meant = found_at(tree, document, mention)
    follows = posixpath.basename(document.path) in _FOLLOW_IMPORTS
    if not (follows and meant) or meant == readings(tree, document, mention)[0]:
        return None
    # Within a sentence it still works as a mention.
    alone = document.prose[mention.line - 1].strip("-* ") == f"@{mention.target}"
    problem = f"@{mention.target} imports nothing: an import starts from its own file's folder."
    advice = f"Write @{_from_folder_of(tree, document, meant)}."
    return Hit(Level.ERROR if alone else Level.NOTE, document.path, mention.line, problem, advice)


def _dead_imports(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    imports = [
        (document, mention)
        for document in workspace.pages(Role.ENTRY)
        for mention in document.references
        if mention.form is Form.IMPORT and _is_import(tree, document, mention)
    ]
    yield from filter(None, (_from_the_wrong_folder(tree, *each) for each in imports))
    for document, mention in missing(tree, imports):
        # Cursor finds a file by its name alone, and a personal file is missing by design.
        by_name = document.path.endswith(".mdc") and tree.has_ending(mention.path)
        if not by_name and ".local." not in mention.path:
            problem = f"@{mention.target} imports nothing: there is no such file."
            advice = next_step(tree, mention, "Correct the path or remove the import.")
            yield Hit(Level.ERROR, document.path, mention.line, problem, advice)


DEAD_IMPORT = FileControl(
    name="dead-import",
    group=Group.INTAKE,
    symptom="The instructions in an imported file never reached the agent.",
    why="A client skips a missing import in silence, and the agent works without those rules.",
    owner="whoever moved the file",
    evidence="the import, and the list of files",
    flags={"CLAUDE.md": "@docs/style.md\n"},
    passes={"CLAUDE.md": "@docs/style.md\n\nAsk @dana about @types/node.\n", "docs/style.md": ""},
    scan=_dead_imports,
)
