// A function as the agent.

import { inspect } from "node:util";

import type { TurnParams, TurnResult } from "./schema.mjs";

export interface Message {
  role: "user" | "assistant";
  content: string;
}

/** What the agent is asked. */
export interface Turn {
  /** The newest message. */
  prompt: string;
  /** The whole conversation, as model SDKs take it. The last one is `prompt`. */
  messages: Message[];
  /** Where the agent of a `<Prompt>` works. It is null for a Plan's writer, which must have no tools. */
  directory: string | null;
}

/** Gives the whole reply. The signal fires once the job no longer needs it. */
export type Agent = (turn: Turn, signal: AbortSignal) => string | TurnResult | Promise<string | TurnResult>;

/** Answers the turns of one job, whose conversations it keeps. */
export function conversationsWith(agent: Agent): (params: TurnParams, signal: AbortSignal) => Promise<TurnResult> {
  const conversations = new Map<number, Message[]>();
  return async ({ conversation, prompt, directory }, signal) => {
    const messages: Message[] = [...(conversations.get(conversation) ?? []), { role: "user", content: prompt }];
    const reply = await agent({ prompt, messages: [...messages], directory }, signal);
    const result = typeof reply === "string" ? { text: reply } : reply;
    if (typeof (result as Partial<TurnResult> | undefined)?.text !== "string") {
      throw new TypeError(`the agent returned ${inspect(reply).slice(0, 80)}. Return a string, or an object whose \`text\` is one`);
    }
    conversations.set(conversation, [...messages, { role: "assistant", content: result.text }]);
    return result;
  };
}
