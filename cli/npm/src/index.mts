// The client of `xmd serve`: plan with a coding agent that has no tools, review the Plan, then run it.

export type { Agent, Message, Turn } from "./agent.mjs";
export * from "./errors.mjs";
export * from "./host.mjs";
export type * as schema from "./schema.mjs";
export type { Decision, Event, Question, Review } from "./schema.mjs";
