/** Declares a tool: an ordinary function, with its schema and its risk. */

import type { CallObservation, Observation, Proposal } from "../protocol.js";
import type { Duration, Money } from "../resources.js";
import type { TaskFiles } from "./files.js";
import type { Draw, Escalation, Tier } from "./policy.js";
import type { Schema } from "./schema.js";
import { currentScope } from "./scope.js";

/** Who a call is for. It comes from the task, so trust this and never the arguments. */
export interface ToolContext {
  tenant: string;
  user: string;
  taskId: string;
  callId: string;
  /** The same in every attempt at one call. For a read, which has no key, it is the call's id. */
  idempotencyKey: string;
  traceparent?: string;
  /** True if this is a read that a shadow makes. */
  shadow?: boolean;
  /** For a tool with `callback`. Keep it as you would a secret, and pass it to `callBack` when the work is done. */
  callbackUrl?: string;
}

/** What a tool's functions are given. */
export interface CallContext extends ToolContext {
  /** The task's files, until the call ends. It is not enumerable, so that the context stays plain data. */
  readonly files: TaskFiles;
}

/** Thrown by a tool to say that **nothing happened** and that trying again is no use. The planner gets the message. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** Thrown by a tool or a planner to say that **nothing happened**, and to be asked again later. */
export class RetryLater extends Error {
  override name = "RetryLater";
  readonly seconds: number | undefined;

  constructor(message: string, options?: ErrorOptions & { seconds?: number }) {
    super(message, options);
    this.seconds = options?.seconds;
  }
}

/** Returned by a tool whose work happened, but only in part. */
export class PartialResult {
  constructor(readonly result: unknown) {}
}

/** Returned by a tool with `callback` whose work has begun. The call waits for `callBack`. */
export class WillCallBack {
  // Without a member, every value would have this type.
  readonly willCallBack = true;
}

export interface Retry {
  max_attempts?: number;
  /** How long after the first failure to give up. It is an hour, unless this or `max_attempts` is stated. */
  max_elapsed?: Duration;
  initial?: Duration;
  max?: Duration;
}

interface Approval {
  /** What the approver must hold. */
  permission?: string;
  /** A template that tells the approver what will happen, such as `Pays back ${{ args.cents }} cents.` */
  impact?: string;
  expires?: Duration;
  /** The task's owner may decide from a chat page, with a thread's token. */
  in_chat?: boolean;
  /** The channels that are told when a call waits for a person. */
  notify?: readonly string[];
  escalate?: readonly Escalation[];
}

interface WriteApproval extends Approval {
  /** The first that matches a call says who must approve it. */
  tiers?: readonly Tier[];
  /** Untrusted tools whose results leave standing approval in force. */
  ignore_untrusted?: readonly (Tool | string)[];
}

interface Common<Wire, Arguments> {
  name: string;
  description?: string;
  /** Without it, the tool takes any object. */
  parameters?: Schema<Wire, Arguments>;
  /** The dotted paths of the arguments that people and events are shown as `***`. `run` gets the real values. */
  mask?: readonly string[];
  /** What the task's owner must hold. */
  permission?: string;
  /** A CEL rule that each call must meet. */
  allow?: string;
  timeout?: Duration;
  retry?: Retry;
  /** Lets a tool that is served over HTTP return `WillCallBack`. `base_url` is where it reaches the API. */
  callback?: { timeout: Duration; base_url?: string };
  result?: {
    keep?: string[];
    mask?: string[];
    max_bytes?: number;
    /** Keeps a result as a file if it is over `max_bytes`. A tool that is served over HTTP may also say `always`. */
    file?: "large" | "always";
    schema?: Record<string, unknown>;
    /** A CEL rule over `response` that says that the call is known not to have happened. */
    failed?: string;
    /** A CEL rule over `response` that says that nothing happened, and to try again. */
    retry?: string;
    /** A CEL rule over `response` that says that the write may have happened. */
    uncertain?: string;
    /** The headers of the reply to keep. */
    headers?: string[];
    /** Outsiders can write what the tool gives, so a task that has read it loses its standing approvals. */
    untrusted?: boolean;
  };
  cost?: Money;
  rate_limit?: string;
  max_concurrency?: number;
  disabled?: boolean;
  owner?: string;
}

type Returned<Result> = Result | PartialResult | WillCallBack | Promise<Result | PartialResult | WillCallBack>;
type Found<Result> = Result | null | undefined | false;

export type ReadOptions<Wire, Arguments, Result> = Common<Wire, Arguments> & {
  run: (args: Arguments, context: CallContext) => Returned<Result>;
  approval?: Approval;
} & ({ risk: "R0" } | { risk: "R1"; permission: string });

export type WriteOptions<Wire, Arguments, Result> = Common<Wire, Arguments> & {
  run: (args: Arguments, context: CallContext) => Returned<Result>;
  /** Asked when a write may or may not have happened. Gives its result if it did, or else null or false. */
  lookup?: (context: CallContext) => NoInfer<Found<Result> | Promise<Found<Result>>>;
  /** Promises that `run` acts only once for each `idempotencyKey`. The SDK does not see to that. */
  idempotent?: boolean;
  key_lifetime?: Duration;
  repeatable?: boolean;
  /** A CEL rule whose value identifies the write across tasks. */
  business_key?: string;
  /** Tools with one scope share business keys. By default it is the tool's name. */
  business_key_scope?: string;
  business_key_ttl?: Duration;
  /** What a call takes from each allowance, by its name. */
  draws?: Record<string, Draw>;
  /** The call that undoes this one. `with` is a template of its arguments. */
  compensate?: { tool: Tool | string; with?: unknown };
} & (
    | { risk: "R2"; approval?: WriteApproval & { auto?: string } }
    | { risk: "R3"; approval: WriteApproval & { permission: string } }
  );

/** Only a person ever does it, so there is no function. */
export type HandoffOptions<Wire, Arguments> = Common<Wire, Arguments> & { risk: "R4"; approval?: Approval };

/** The options once their types have done their work. */
export type ToolDeclaration = Pick<WriteOptions<unknown, unknown, unknown>, "name" | "parameters" | "compensate"> & {
  risk: string;
  approval?: WriteApproval & { auto?: string };
  run?: (args: unknown, context: ToolContext) => unknown;
  lookup?: (context: ToolContext) => unknown;
};

export const isWrite = ({ risk }: ToolDeclaration): boolean => risk === "R2" || risk === "R3";

export interface Tool<Arguments = unknown, Result = unknown> {
  readonly name: string;
  readonly declaration: ToolDeclaration;
  /** Proposes a call, for a `call_tools` action. It runs nothing. A durable function uses `ctx.call` instead. */
  call(args: Arguments, options?: Pick<Proposal, "ref" | "require_approval">): Proposal;
  /**
   * This tool's calls among a step's observations. The types are not checked: a result has been through JSON and
   * the tool's `result` settings, or was typed in by a reviewer.
   */
  observed(observations: readonly Observation[]): CallObservation<Arguments, Result>[];
}

/** A read, which runs at once. */
export function tool<Wire = Record<string, unknown>, Arguments = Wire, Result = unknown>(
  options: ReadOptions<Wire, Arguments, Result>,
): Tool<Wire, Result>;
/** A write, which runs once it is approved. */
export function tool<Wire = Record<string, unknown>, Arguments = Wire, Result = unknown>(
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- A union leaves `run` untyped if `risk` is spread in.
  options: WriteOptions<Wire, Arguments, Result>,
): Tool<Wire, Result>;
/** What is handed to a person. */
export function tool<Wire = Record<string, unknown>>(options: HandoffOptions<Wire, unknown>): Tool<Wire>;
export function tool(options: { name: string }): Tool {
  const { name, run } = options as ToolDeclaration;
  const watched: typeof run = (args, context) => {
    currentScope()?.onDirectUse(name, "run");
    return run?.call(options, args, context);
  };
  return {
    name,
    declaration: { ...(options as ToolDeclaration), ...(run && { run: watched }) },
    call(args, rest) {
      currentScope()?.onDirectUse(name, "call");
      return { ...rest, tool: name, arguments: args };
    },
    observed: (observations) =>
      observations.filter((seen): seen is CallObservation => seen.type === "call" && seen.tool === name),
  };
}
