/** What `ctx` throws into a durable function. If the function does not catch one of these, its task fails. */

import type { CallObservation, SteeringMessage } from "../protocol.js";
import type { CallStatus, FinalStatus, Reason } from "../resources.js";

/** A call that was withdrawn has the messages that withdrew it. */
export type Outcome<Arguments = unknown, Result = unknown> = CallObservation<Arguments, Result> & {
  messages?: SteeringMessage[];
};

export abstract class RecordedFailure extends Error {}

abstract class CallError extends RecordedFailure {
  readonly status: CallStatus;
  /** What the reviewer wrote. */
  readonly note: string | null;

  constructor(
    readonly outcome: CallObservation,
    what: string,
  ) {
    const why = outcome.note ?? outcome.error?.message;
    super(`the call to \`${outcome.tool}\` ${what}${why ? `: ${why}` : ""}`);
    this.status = outcome.status;
    this.note = outcome.note;
  }
}

/** The call did not happen, unless `outcome.unconfirmed` says that it may have. */
export class CallFailed extends CallError {
  override name = "CallFailed";
  /** Such as `withdrawn` or `allowance_exceeded`. */
  readonly code: string | null;
  /** What the user said, if that withdrew the call. */
  readonly messages: SteeringMessage[];

  constructor(outcome: Outcome) {
    super(outcome, `ended as ${outcome.status}${outcome.unconfirmed ? ", but may have happened" : ""}`);
    this.code = outcome.error?.code ?? null;
    this.messages = outcome.messages ?? [];
  }
}

/** The call happened, but not as the code asked: it was revised, partial, or a repeat of an earlier write. */
export class CallDiffered extends CallError {
  override name = "CallDiffered";
  readonly result: unknown;
  /** Those that it ran with. */
  readonly arguments: unknown;

  constructor(outcome: CallObservation) {
    const ways = [
      outcome.revised && "ran with arguments that a reviewer changed",
      outcome.status === "partial" && "happened only in part",
      outcome.deduplicated && "repeated an earlier write, and was not sent again",
    ];
    super(outcome, ways.filter(Boolean).join(" and "));
    this.result = outcome.result;
    this.arguments = outcome.arguments;
  }
}

/** Undefined if the call happened just as it was asked for. */
export function callError(outcome: CallObservation): CallFailed | CallDiffered | undefined {
  const { status, revised, deduplicated } = outcome;
  if (status !== "succeeded" && status !== "partial") return new CallFailed(outcome);
  return status === "partial" || revised || deduplicated ? new CallDiffered(outcome) : undefined;
}

/** A step's function threw a `ToolError`. */
export class StepFailed extends RecordedFailure {
  override name = "StepFailed";

  constructor(
    readonly step: string,
    /** The `ToolError`'s message. */
    readonly reason: string,
  ) {
    super(`the step \`${step}\` failed: ${reason}`);
  }
}

export class ChildFailed extends RecordedFailure {
  override name = "ChildFailed";

  constructor(
    agent: string,
    readonly taskId: string,
    readonly status: FinalStatus,
    readonly reason: Reason | null,
    /** What the user said, if that kept the child from starting. */
    readonly messages: SteeringMessage[] = [],
  ) {
    super(`the child \`${agent}\` ended as ${status}${reason ? `: ${reason.message}` : ""}`);
  }
}

export class SignalTimeout extends RecordedFailure {
  override name = "SignalTimeout";

  constructor(readonly signal: string) {
    super(`the signal \`${signal}\` did not come in time`);
  }
}
