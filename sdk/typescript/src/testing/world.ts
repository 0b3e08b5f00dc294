/** Stands in for Leasehold in a test: it carries out a function's actions from a script. */

import { milliseconds } from "../durable/duration.js";
import { digest, roundTrip } from "../durable/json.js";
import type { Action, CallObservation, Child, Observation, Proposal } from "../protocol.js";
import type { AgentDeclaration } from "../serving/agent.js";
import { check } from "../serving/schema.js";
import { isWrite, PartialResult, type ToolDeclaration, ToolError } from "../serving/tool.js";

/** A value, or a function that makes it from the arguments. The function may throw `ToolError`. */
export type Scripted = ((args: never) => unknown) | object | string | number | boolean | null;

export type ScriptedReview =
  | { decision: "approve" | "reject" | "request_changes"; note?: string }
  /** Approves the call with these arguments in place of its own. */
  | { decision: "revise"; arguments: unknown; note?: string };

export interface Script {
  /** The result of each tool, by its name. A tool's own function never runs. */
  tools?: Record<string, Scripted>;
  /** One for each call that needs approval, in order. */
  reviews?: ScriptedReview[];
  /** One for each question, in order. */
  answers?: unknown[];
  /** The payloads of each signal, in order. Once they are used up, a wait times out. */
  signals?: Record<string, unknown[]>;
  /** The output of each agent that is spawned, by its name. */
  children?: Record<string, Scripted>;
  /** When the task starts. Only sleeps and timeouts move the clock. */
  now?: Date;
  tenant?: string;
  user?: string;
}

const nameOf = (named: string | { name: string }) => (typeof named === "string" ? named : named.name);

function missing(what: string): never {
  throw new Error(`the script has no ${what}`);
}

async function play(scripted: Scripted | undefined, args: unknown, what: string): Promise<unknown> {
  if (scripted === undefined) missing(what);
  return typeof scripted === "function" ? await (scripted as (args: unknown) => unknown)(args) : scripted;
}

export class World {
  readonly calls: CallObservation[] = [];
  now: number;
  readonly #agent: AgentDeclaration;
  readonly #script: Script;
  readonly #lists: Required<Pick<Script, "reviews" | "answers" | "signals">>;
  /** The results of the writes that happened, by their tools and arguments. */
  readonly #written = new Map<string, unknown>();

  constructor(agent: AgentDeclaration, script: Script) {
    const { reviews = [], answers = [], signals = {}, now = new Date() } = script;
    this.#agent = agent;
    this.#script = script;
    this.#lists = structuredClone({ reviews, answers, signals });
    this.now = now.getTime();
  }

  async perform(action: Action): Promise<Observation[]> {
    const { answers, signals } = this.#lists;
    const seen: Observation[] = [];
    if (action.type === "call_tools") {
      for (const proposal of action.calls) seen.push(await this.#call(proposal));
    } else if (action.type === "spawn") {
      for (const child of action.children) seen.push(await this.#spawn(child));
    } else if (action.type === "ask_user") {
      if (answers.length === 0) missing(`answer to "${action.question}"`);
      seen.push({ type: "answer", answer: answers.shift() });
    } else if (action.type === "wait_signal") {
      const { name, timeout } = action;
      const timed_out = !signals[name]?.length;
      if (timed_out) this.now += milliseconds(timeout ?? missing(`signal \`${name}\``));
      seen.push({ type: "signal", name, payload: signals[name]?.shift() ?? null, timed_out });
    } else if ("duration" in action) {
      this.now += milliseconds(action.duration);
    }
    return seen;
  }

  async #call(proposal: Proposal): Promise<CallObservation> {
    const call = {
      type: "call",
      call_id: `call-${this.calls.length + 1}`,
      ref: null,
      tool: proposal.tool,
      arguments: proposal.arguments,
      result: null,
      error: null,
      note: null,
      revised: false,
      deduplicated: false,
      ...(await this.#gate(proposal)),
    } as CallObservation;
    this.calls.push(call);
    return call;
  }

  async #gate({ tool: name, arguments: sent, require_approval }: Proposal): Promise<Partial<CallObservation>> {
    const error = (code: string, message: string) => ({ code, message, retryable: false });
    const listed = this.#agent.tools?.find((tool) => nameOf(tool) === name);
    if (!listed)
      return { status: "invalid", error: error("unknown_tool", `\`${name}\` is not among the agent's tools`) };
    type Declared = ToolDeclaration & { repeatable?: boolean; approval?: { auto?: string } };
    const tool: Declared = typeof listed === "string" ? { name, risk: "R0" } : listed.declaration;
    if (tool.risk === "R4") throw new Error(`\`${name}\` is R4, so a call hands the task to a person`);
    const { problem } = await check(tool.parameters, sent);
    if (problem !== undefined) return { status: "invalid", error: error("invalid_arguments", problem) };
    const key = (args: unknown) => digest([name, args]);
    if (this.#written.has(key(sent)))
      return { status: "succeeded", result: this.#written.get(key(sent)), deduplicated: true };

    const isReviewed = require_approval === true || (isWrite(tool) && !tool.approval?.auto);
    const review = isReviewed
      ? (this.#lists.reviews.shift() ?? missing(`review of the call to \`${name}\``))
      : undefined;
    const note = review?.note ?? null;
    if (review?.decision === "reject" || review?.decision === "request_changes") {
      const status = review.decision === "reject" ? "rejected" : "changes_requested";
      return { status, note, error: error(status, "a reviewer did not approve the call") };
    }
    const revised = review?.decision === "revise";
    const ran = { note, revised, arguments: revised ? review.arguments : sent };
    try {
      const given = await play(this.#script.tools?.[name], roundTrip(ran.arguments), `result of the tool \`${name}\``);
      if (given instanceof PartialResult) return { ...ran, status: "partial", result: roundTrip(given.result) };
      const result = roundTrip(given) ?? null;
      if (isWrite(tool) && !tool.repeatable) this.#written.set(key(ran.arguments), result);
      return { ...ran, status: "succeeded", result };
    } catch (cause) {
      if (!(cause instanceof ToolError)) throw cause;
      return { ...ran, status: "failed", error: error("http_422", cause.message) };
    }
  }

  async #spawn({ agent, input }: Child): Promise<Observation> {
    if (!this.#agent.spawns?.some((spawned) => nameOf(spawned) === agent)) {
      throw new Error(`\`${agent}\` is not among the agent's \`spawns\``);
    }
    const child = { type: "child", task_id: `child-of-${agent}`, output: null, reason: null } as const;
    try {
      const output = await play(this.#script.children?.[agent], input, `output of the child \`${agent}\``);
      return { ...child, status: "succeeded", output: output ?? null };
    } catch (cause) {
      if (!(cause instanceof ToolError)) throw cause;
      return { ...child, status: "failed", reason: { code: "failed", message: cause.message } };
    }
  }
}
