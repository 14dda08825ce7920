"""An agent client, as far as its hooks go."""

import json
import re

from trueup.checkout import Checkout
from trueup.clients.hooks import answer
from trueup.store import hook_faults


class Client:
    def __init__(self, repo, name="claude", session="s1"):
        self.repo, self.name, self.session = repo, name, session

    def __call__(self, event, **fields):
        given = {"session_id": self.session, "cwd": str(self.repo.root)} | fields
        printed = answer(self.name, event, json.dumps(given))
        assert not hook_faults.recent(Checkout(self.repo.root).store_folder)
        return printed and json.dumps(json.loads(printed), ensure_ascii=False)

    def edit(self, path, old="a", new="b", **fields):
        edit = {"file_path": path, "old_string": old, "new_string": new}
        return self("before-tool", tool_name="Edit", tool_input=edit, **fields)

    def tool(self, context, **fields):
        call = {"tool_name": "mcp__trueup__recall", "tool_input": {"context": context}}
        return self("before-tool", **call, **fields)


def context_in(printed):
    return re.findall(r"context: (\w+)", printed)[-1]
