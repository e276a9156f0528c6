// An editor on the protocol's TypeScript SDK. Every line in either direction is held to the published schema.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";

import * as acp from "@agentclientprotocol/sdk";
import Ajv from "ajv/dist/2020.js";

import { XMD } from "./project.mjs";

const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.json");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

function requireValid(pointer, value) {
  assert.ok(ajv.validate(`acp${pointer}`, value), `${JSON.stringify(value)} is no ${pointer}: ${ajv.errorsText()}`);
}

/** The schema's root takes any payload as that of an extension, so each is also held to the type of its method. */
export function requireValidMessage(message, answeredMethod) {
  requireValid("#", message);
  if ("error" in message) return requireValid("#/$defs/Error", message.error);
  const isResponse = "result" in message;
  const method = isResponse ? answeredMethod : message.method;
  const [name] = Object.entries(schema.$defs).find(
    ([name, type]) => type["x-method"] === method && name.endsWith("Response") === isResponse,
  );
  requireValid(`#/$defs/${name}`, isResponse ? message.result : message.params);
}

/** Passes bytes on, and notes each line. */
function recorder(lines, sender) {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let unfinished = "";
  return new TransformStream({
    transform(bytes, stream) {
      const pieces = (unfinished + decoder.decode(bytes, { stream: true })).split("\n");
      unfinished = pieces.pop();
      lines.push(...pieces.map((line) => ({ sender, line })));
      stream.enqueue(bytes);
    },
    flush: () => unfinished && lines.push({ sender, line: unfinished }),
  });
}

export class Editor {
  #lines = [];
  #turn = new Turn();
  #person = {};

  /** Starts xmd, runs `work`, ends xmd's input, and checks all that was said. */
  static async with(project, work, { options = [], capabilities = {} } = {}) {
    const words = ["acp", "--agent-script", project.scriptPath, ...options];
    const child = spawn(XMD, words, { cwd: project.home, env: project.environment, stdio: ["pipe", "pipe", "inherit"] });
    const [editor, exit] = [new Editor(project), once(child, "close")];
    const sent = recorder(editor.#lines, "editor");
    sent.readable.pipeTo(Writable.toWeb(child.stdin)).catch(() => {});
    const received = Readable.toWeb(child.stdout).pipeThrough(recorder(editor.#lines, "xmd"));
    const { session, elicitation } = acp.methods.client;
    let result;
    try {
      result = await acp
        .client({ name: "test" })
        .onNotification(session.update, ({ params }) => editor.#update(params.update))
        .onRequest(session.requestPermission, ({ params }) => editor.#permit(params))
        .onRequest(elicitation.create, ({ params }) => editor.#fill(params))
        .connectWith(acp.ndJsonStream(sent.writable, received), async (connection) => {
          editor.connection = connection;
          await connection.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: capabilities });
          return work(editor);
        });
    } finally {
      child.stdin.end();
    }
    assert.deepEqual(await exit, [0, null]);
    editor.#requireAllValid();
    return result;
  }

  constructor(project) {
    this.place = { cwd: project.directory, mcpServers: [] };
  }

  async newSession() {
    ({ sessionId: this.sessionId } = await this.connection.request("session/new", this.place));
    return this.sessionId;
  }

  async load(sessionId) {
    [this.sessionId, this.#turn] = [sessionId, new Turn()];
    await this.connection.request("session/load", { ...this.place, sessionId });
    return this.#settled();
  }

  /** `person` has the `choices` and `forms` to answer with in order, and an `onUpdate`. */
  async prompt(prompt, person = {}) {
    const sessionId = this.sessionId ?? (await this.newSession());
    [this.#turn, this.#person] = [new Turn(), person];
    const blocks = typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
    const response = this.connection.request("session/prompt", { sessionId, prompt: blocks });
    Object.assign(this.#turn, await response.catch((error) => ({ error })));
    assert.deepEqual([person.choices ?? [], person.forms ?? []], [[], []], `not all was asked: ${this.#turn.error}`);
    const turn = await this.#settled();
    turn.calls.forEach((call) => assert.match(call.status, /completed|failed/, `${call.title} was left open`));
    return turn;
  }

  cancel() {
    return this.connection.notify("session/cancel", { sessionId: this.sessionId });
  }

  /** The SDK may hand over a response before the handlers of earlier updates have run. */
  async #settled() {
    await new Promise(setImmediate);
    return this.#turn;
  }

  #update(update) {
    this.#turn.updates.push(update);
    this.#person.onUpdate?.(update);
  }

  async #permit(request) {
    this.#turn.asked.push(request);
    const choice = this.#person.choices.shift();
    if (choice === "cancel") await this.cancel();
    return { outcome: choice === "cancel" ? { outcome: "cancelled" } : { outcome: "selected", optionId: choice } };
  }

  #fill(request) {
    this.#turn.asked.push(request);
    const content = this.#person.forms.shift();
    return content === "decline" ? { action: "decline" } : { action: "accept", content };
  }

  #requireAllValid() {
    const methods = { editor: new Map(), xmd: new Map() };
    for (const { sender, line } of this.#lines) {
      const message = JSON.parse(line);
      if ("method" in message) methods[sender].set(message.id, message.method);
      requireValidMessage(message, methods[sender === "xmd" ? "editor" : "xmd"].get(message.id));
    }
    assert.ok(this.#lines.some(({ sender }) => sender === "xmd"));
  }
}

/** What one prompt showed and asked, with its `stopReason` or its `error`. */
class Turn {
  updates = [];
  asked = [];

  of(kind) {
    return this.updates.filter((update) => update.sessionUpdate === kind);
  }

  get text() {
    return this.of("agent_message_chunk").map((chunk) => chunk.content.text).join("");
  }

  /** Each tool call as its updates leave it. */
  get calls() {
    const updatesTo = (call) => this.of("tool_call_update").filter((update) => update.toolCallId === call.toolCallId);
    return this.of("tool_call").map((call) => Object.assign({}, call, ...updatesTo(call)));
  }
}

export function textOf(call) {
  return (call.content ?? []).map((part) => part.content?.text ?? "").join("\n");
}
