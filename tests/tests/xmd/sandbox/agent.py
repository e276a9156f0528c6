"""An ACP agent that gives each prompt to the shell command in $LOOK, and replies with what that prints."""
import json
import os
import subprocess
import sys

RESULTS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {}, "authMethods": []},
    "session/new": {"sessionId": "s"},
    "session/prompt": {"stopReason": "end_turn"},
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for request in map(json.loads, sys.stdin.buffer):
    if request.get("method") == "session/prompt":
        prompt = "".join(part["text"] for part in request["params"]["prompt"])
        look = subprocess.run(os.environ["LOOK"], shell=True, input=prompt, capture_output=True, text=True, check=False)
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": look.stdout}}
        send(method="session/update", params={"sessionId": "s", "update": chunk})
    if request.get("method") in RESULTS:
        send(id=request["id"], result=RESULTS[request["method"]])
