"""Governed memory for coding agents.

with trueup.open(".") as memory:
    brief = memory.brief("raise the Pro price")
    memory.remember("finance/pricing", "Pro is $25", source="docs/pricing.md",
                    context=brief.context)
"""

# Hooks import this package before every edit, so its names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import os

    from .errors import BadInput, TrueupError
    from .kernel.entry import Entry
    from .kernel.reply import Refused, Reply
    from .kernel.writes import Write
    from .project import Project

__all__ = ["BadInput", "Entry", "Project", "Refused", "Reply", "TrueupError", "Write", "open"]

_HOMES = {
    "BadInput": "errors",
    "Entry": "kernel.entry",
    "Project": "project",
    "Refused": "kernel.reply",
    "Reply": "kernel.reply",
    "TrueupError": "errors",
    "Write": "kernel.writes",
}


def open(path: "str | os.PathLike[str]" = ".", *, agent: str = "python") -> "Project":
    """The memory of the project that the path is in, used under the agent's name."""
    from .checkout import Checkout
    from .project.callers import agent_name
    from .project.opening import open_in

    return open_in(Checkout.find(path), agent_name(agent))


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trueup' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
