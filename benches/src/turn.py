"""An ACP agent that replies to each prompt with that prompt."""
import json
import sys

RESULTS = {
    "initialize": {"protocolVersion": 1},
    "session/new": {"sessionId": "s"},
    "session/prompt": {"stopReason": "end_turn"},
}

for request in map(json.loads, sys.stdin):
    if request["method"] == "session/prompt":
        chunk = {"sessionUpdate": "agent_message_chunk", "content": request["params"]["prompt"][0]}
        print(json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": chunk}}))
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": RESULTS[request["method"]]}), flush=True)
