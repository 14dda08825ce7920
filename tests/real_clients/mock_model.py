"""A scripted model endpoint, and one run of a client against it.

Run by the harness inside a network namespace that has only loopback:
`python mock_model.py RUN.json`. The requests are saved in the file that the run names.
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8399
# In a step, this stands for the last context that the model was shown.
CONTEXT = "<the context>"


def claude_events(call, number):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": "mock", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(call, number):
    if call and "namespace" in call:
        item = {"type": "function_call", "call_id": str(number), "name": call["name"]}
        item |= {"namespace": call["namespace"], "arguments": json.dumps(call["input"])}
    elif call:
        code = f"text(await tools.{call['name']}({json.dumps(call['input'])}))"
        item = {"type": "custom_tool_call", "call_id": str(number), "input": code}
        item |= {"namespace": "functions", "name": "exec"}
    else:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "content": content}
    return [
        {"type": "response.created", "response": {"id": str(number)}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": str(number)}},
    ]


def gemini_events(call, number):
    part = {"text": "Done."}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["input"]}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


ENDPOINTS = {
    "/v1/messages": claude_events,
    "/v1/responses": codex_events,
    ":streamGenerateContent": gemini_events,
}


def offers_tools(request):
    items = request.get("input", [])
    return bool(request.get("tools")) or any(i.get("type") == "additional_tools" for i in items)


def next_step(steps, body):
    """Codex runs a sub-agent beside its parent, so a step may be for the parent alone."""
    for_parent = "You are a sub-agent. For trueup" not in body
    step = next((step for step in steps if for_parent or not step.get("parent")), None)
    if step:
        steps.remove(step)
    return step


def serve(steps, log):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            path = self.path.partition("?")[0]
            events = next((play for end, play in ENDPOINTS.items() if path.endswith(end)), None)
            if events is None:
                self.send_error(404)
                return
            call = None
            # Requests without tools are the client's own chores, such as naming the session.
            if offers_tools(request := json.loads(body)):
                requests.append(request)
                log.write_text(json.dumps(requests))
                contexts = re.findall(r"context: ([0-9a-f]{8,})", body) or [CONTEXT]
                if step := next_step(steps, body):
                    call = json.loads(json.dumps(step).replace(CONTEXT, contexts[-1]))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(call, len(requests)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


if __name__ == "__main__":
    run = json.loads(Path(sys.argv[1]).read_text())
    subprocess.run([run["ip"], "link", "set", "lo", "up"], check=True)
    serve(run["steps"], Path(run["log"]))
    client = subprocess.run(run["command"], env=run["env"], stdin=subprocess.DEVNULL, timeout=120)
    sys.exit(client.returncode)
