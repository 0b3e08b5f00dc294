/** Stands in for Leasehold in a test: it carries out a function's actions from a script. */

import type { Memory } from "../conversation.js";
import { milliseconds } from "../durable/duration.js";
import { WITHDRAWN_CALL } from "../durable/inbox.js";
import { digest, roundTrip } from "../durable/json.js";
import { nameOf } from "../named.js";
import type { Action, CallObservation, Child, Observation, Proposal, Step } from "../protocol.js";
import type { FileRef } from "../resources.js";
import type { AgentDeclaration } from "../serving/agent.js";
import { check } from "../serving/schema.js";
import { isWrite, PartialResult, type ToolDeclaration, ToolError } from "../serving/tool.js";
import type { ScriptedFiles } from "./files.js";
import type { ScriptedThread } from "./thread.js";

/** A value, or a function that makes it from the arguments. The function may throw `ToolError`. */
export type Scripted = ((args: never) => unknown) | object | string | number | boolean | null;

/** In place of a tool's result: the gate denies the call with this code, such as `allowance_exceeded`. */
export class Denied {
  constructor(readonly code: string) {}
}

export type ScriptedReview =
  | { decision: "approve" | "reject" | "request_changes"; note?: string }
  /** Approves the call with these arguments in place of its own. */
  | { decision: "revise"; arguments: unknown; note?: string };

export interface Script {
  /** The result of each tool, by its name. A tool's own function never runs. */
  tools?: Record<string, Scripted>;
  /** One for each call that needs approval, in order. It stands for whatever the call's tier asks for. */
  reviews?: ScriptedReview[];
  /** One for each question, in order. */
  answers?: unknown[];
  /** The payloads of each signal, in order. Once they are used up, a wait times out. */
  signals?: Record<string, unknown[]>;
  /** The output of each agent that is spawned, by its name. */
  children?: Record<string, Scripted>;
  /** Makes the task a turn, which follows these earlier ones. */
  thread?: ScriptedThread;
  /** The content of each of the owner's memories, by its name. The agent must have `memory`. */
  memories?: Record<string, string>;
  /**
   * Steering messages. Each comes while the task first waits for the tool, the signal or the child named in `during`,
   * and withdraws the writes of that step. One without `during` comes before the first step.
   */
  messages?: { content: string; files?: FileRef[]; during?: string }[];
  /** The content of each file that the task is given, by the id in its `$file`. */
  files?: ScriptedFiles;
  /** When the task starts. Only sleeps and timeouts move the clock. */
  now?: Date;
  tenant?: string;
  user?: string;
}

type Declared = ToolDeclaration & { repeatable?: boolean };

const REMEMBER = { name: "remember", risk: "R2", repeatable: true };

function missing(what: string): never {
  throw new Error(`the script has no ${what}`);
}

async function play(scripted: Scripted | undefined, args: unknown, what: string): Promise<unknown> {
  if (scripted === undefined) missing(what);
  return typeof scripted === "function" ? await (scripted as (args: unknown) => unknown)(args) : scripted;
}

function awaitedNames(action: Action): string[] {
  if (action.type === "call_tools") return action.calls.map(({ tool }) => tool);
  if (action.type === "spawn") return action.children.map(({ agent }) => agent);
  return action.type === "wait_signal" ? [action.name] : [];
}

export class World {
  readonly calls: CallObservation[] = [];
  now: number;
  readonly #agent: AgentDeclaration;
  readonly #script: Script;
  readonly #lists: Required<Pick<Script, "reviews" | "answers" | "signals" | "messages">>;
  /** The results of the writes that happened, by their tools and arguments. */
  readonly #written = new Map<string, unknown>();

  constructor(agent: AgentDeclaration, script: Script) {
    const { reviews = [], answers = [], signals = {}, messages = [], now = new Date() } = script;
    this.#agent = agent;
    this.#script = script;
    this.#lists = structuredClone({ reviews, answers, signals, messages });
    this.now = now.getTime();
  }

  /** What every request of the task says about its tools and its owner. */
  facts(): Pick<Step, "tools" | "memories"> {
    const { tools = [], memory } = this.#agent;
    const { memories = {}, now = new Date(0) } = this.#script;
    if (this.#script.memories && !memory) throw new Error("the script has `memories`, but the agent lacks `memory`");
    const offers = [...tools.map(nameOf), ...(memory ? [REMEMBER.name] : [])].map((name) => {
      const risk = this.#tool(name)?.risk as Step["tools"][number]["risk"];
      return { name, description: "", parameters: { type: "object" }, risk };
    });
    const updated_at = now.toISOString();
    const kept = Object.entries(memories).map(([name, content]): Memory => ({ name, content, updated_at }));
    return { tools: offers, memories: memory ? kept : undefined };
  }

  /** Takes the messages that come while the task waits for any of these. */
  steering(names: (string | undefined)[]): Observation[] {
    const due = this.#lists.messages.filter(({ during }) => names.includes(during));
    this.#lists.messages = this.#lists.messages.filter((message) => !due.includes(message));
    return due.map(({ content, files }) => ({ type: "message", id: crypto.randomUUID(), content, files }));
  }

  async perform(action: Action): Promise<Observation[]> {
    const { answers, signals } = this.#lists;
    const seen: Observation[] = [];
    const messages = this.steering(awaitedNames(action));
    if (action.type === "call_tools") {
      for (const proposal of action.calls) seen.push(await this.#call(proposal, messages.length > 0));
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
    return [...seen, ...messages];
  }

  /** One that is listed by name counts as a read. */
  #tool(name: string): Declared | undefined {
    const listed = this.#agent.tools?.find((tool) => nameOf(tool) === name);
    if (listed) return typeof listed === "string" ? { name, risk: "R0" } : listed.declaration;
    return this.#agent.memory && name === REMEMBER.name ? REMEMBER : undefined;
  }

  async #call(proposal: Proposal, isSteered: boolean): Promise<CallObservation> {
    const tool = this.#tool(proposal.tool);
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
      ...(isSteered && tool && isWrite(tool) ? WITHDRAWN_CALL : await this.#gate(proposal)),
    } as CallObservation;
    this.calls.push(call);
    return call;
  }

  async #gate({ tool: name, arguments: sent, require_approval }: Proposal): Promise<Partial<CallObservation>> {
    const error = (code: string, message: string) => ({ code, message, retryable: false });
    const tool = this.#tool(name);
    if (!tool) return { status: "invalid", error: error("unknown_tool", `\`${name}\` is not among the agent's tools`) };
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
      const scripted = tool === REMEMBER ? (this.#script.tools?.[name] ?? null) : this.#script.tools?.[name];
      const given = await play(scripted, roundTrip(ran.arguments), `result of the tool \`${name}\``);
      if (given instanceof Denied)
        return { ...ran, status: "denied", error: error(given.code, "the gate denied the call") };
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
