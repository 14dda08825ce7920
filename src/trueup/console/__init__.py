"""The console: pages on which people read memory and decide what waits for them."""

from collections.abc import Collection

from starlette.applications import Starlette
from starlette.routing import Route

from . import actions, pages
from .checks import Checks
from .gate import BASE, Authenticate, Gate
from .site import Site


def create(authenticate: Authenticate, hosts: Collection[str]) -> Starlette:
    """`authenticate` gives a Project that acts as a person, and stays the one to close it."""
    site = Site(Gate(authenticate, frozenset(host.lower() for host in hosts)))
    checks = Checks()
    shown = {
        "": pages.now,
        "entry": pages.entry,
        "review": pages.review,
        "undo": pages.undo,
        "checks": checks.page,
        "shadow": pages.shadow,
        "activity": pages.activity,
    }
    done = {
        "answer": actions.answer,
        "thaw": actions.thaw,
        "settle": actions.settle,
        "undo": actions.undo,
        "checks": checks.run,
        "shadow": actions.compare,
    }
    return Starlette(
        routes=[
            Route("/", site.guarded(site.enter)),
            Route(BASE, site.guarded(site.enter)),
            Route(f"{BASE}/static/{{name}}", site.guarded(site.asset)),
            Route(f"{BASE}/sign-in", site.guarded(site.sign_in), methods=["POST"]),
            Route(f"{BASE}/sign-out", site.guarded(site.sign_out), methods=["POST"]),
            *(Route(f"{BASE}/{path}", site.serving(page)) for path, page in shown.items()),
            *(
                Route(f"{BASE}/{path}", site.serving(action), methods=["POST"])
                for path, action in done.items()
            ),
            Route(f"{BASE}/{{rest:path}}", site.serving(pages.missing)),
        ]
    )
