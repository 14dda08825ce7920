"""Every control. What runs, what the map shows and what the manual lists all come from here."""

from .controls import Control, FileControl
from .scans import ageing, citations, clutter, done, indexes, links, loading, pages, secrets, sizes

FILE_CONTROLS: tuple[FileControl, ...] = (
    sizes.ENTRY_SIZE,
    loading.ENTRY_NOT_LOADED,
    links.DEAD_IMPORT,
    clutter.STRAY_FILE,
    clutter.LOOSE_ARTIFACT,
    secrets.SECRET,
    ageing.UNDATED,
    pages.OVERLOADED_PAGE,
    links.DEAD_LINK,
    citations.DEAD_PATH,
    indexes.DEAD_INDEX_ROW,
    indexes.NOT_IN_INDEX,
    done.DONE_BUT_IN_FLIGHT,
    ageing.IDLE,
    done.DONE_WITHOUT_EVIDENCE,
)
CONTROLS: dict[str, Control] = {control.name: control for control in FILE_CONTROLS}
