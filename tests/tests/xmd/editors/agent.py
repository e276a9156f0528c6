"""An ACP agent that writes one Plan, asks permission when that Plan prompts it, and can be told to think for good."""
import json
import sys
import time

PLAN = '# Delegate\n\n<Prompt as="said">Ask</Prompt>\n\n<File path="said.txt">{said}</File>\n'
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
RESULTS = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def reply_to(prompt):
    if prompt == "Ask":
        call = {"toolCallId": "1", "title": "Raise the tide", "kind": "execute"}
        params = {"sessionId": "s", "toolCall": call, "options": OPTIONS}
        send(id="p", method="session/request_permission", params=params)
        return json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"]
    if "Think it over" in prompt.split("### Now")[-1]:
        time.sleep(600)
    return PLAN


for request in map(json.loads, sys.stdin):
    if request.get("method") == "session/prompt":
        text = reply_to(request["params"]["prompt"][0]["text"].strip())
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        send(method="session/update", params={"sessionId": "s", "update": chunk})
        send(id=request["id"], result={"stopReason": "end_turn"})
    elif request.get("method") in RESULTS:
        send(id=request["id"], result=RESULTS[request["method"]])
