/** Turns what a function waits for into one action, and that action's observations into entries of its record. */

import type { Action, Child, Decision, Observation, Proposal } from "../protocol.js";
import type { Awaited, Entry, Id } from "./record.js";

const MAX_CALLS = 128;
const MAX_CHILDREN = 1000;

export type Usage = NonNullable<Decision["usage"]>;

/** `until` is in milliseconds since 1970. */
export type Request =
  | { kind: "step"; run: () => unknown }
  | { kind: "call"; proposal: Proposal }
  | { kind: "child"; child: Child }
  | { kind: "question"; question: string; schema: Record<string, unknown> | undefined }
  | { kind: "signal"; until: number | undefined }
  | { kind: "sleep"; until: number };

export type Operation<Kind = Request["kind"]> = Extract<Request, { kind: Kind }> & { id: Id };

export function ofKind<T extends Operation, Kind extends Request["kind"]>(operations: T[], kind: Kind) {
  return operations.filter((operation): operation is T & Operation<Kind> => operation.kind === kind);
}

/** A task waits for one kind of thing at a time, so work goes before waits. Steps are not for Leasehold to do. */
export function nextAction(pending: Operation[], now: number): { action: Action } & Awaited {
  const ids = (operations: Operation[]) => operations.map(({ id }) => id);

  const calls = ofKind(pending, "call").slice(0, MAX_CALLS);
  if (calls.length > 0) {
    return { action: { type: "call_tools", calls: calls.map(({ proposal }) => proposal) }, awaits: ids(calls) };
  }
  const children = ofKind(pending, "child").slice(0, MAX_CHILDREN);
  if (children.length > 0) {
    return { action: { type: "spawn", children: children.map(({ child }) => child) }, awaits: ids(children) };
  }
  const [asked] = ofKind(pending, "question");
  if (asked)
    return { action: { type: "ask_user", question: asked.question, schema: asked.schema }, awaits: [asked.id] };

  const signals = ofKind(pending, "signal");
  const left = ({ until = Infinity }: { until: number | undefined }) => until - now;
  const [first] = [...ofKind(pending, "sleep"), ...signals]
    .filter(({ until }) => until !== undefined)
    .sort((a, b) => left(a) - left(b));
  const timeout = first && `${Math.max(Math.ceil(left(first)), 1)}ms`;
  // The newest, since an older one may have lost a race. A signal that comes meanwhile is kept, so a wait that is
  // overdue gets one last look.
  const signal = first?.kind === "signal" && left(first) <= 0 ? first : signals.at(-1);
  if (!signal) return { action: { type: "sleep", duration: timeout ?? "1ms" }, expires: first?.id };
  const expires = first?.kind === "sleep" || first === signal ? first.id : undefined;
  return { action: { type: "wait_signal", name: signal.id.name, timeout }, awaits: [signal.id], expires };
}

export function entriesOf({ awaits = [], expires }: Awaited, observations: Observation[]): Entry[] {
  const answers = observations.filter(({ type }) => awaits[0]?.kind === (type === "answer" ? "question" : type));
  const [first] = answers;
  if (awaits.length === 0 || (first?.type === "signal" && first.timed_out)) {
    return expires ? [{ ...expires, value: { timed_out: true } }] : [];
  }
  return awaits.flatMap((id, index) => {
    const seen = answers[index];
    return seen ? [{ ...id, value: essence(seen) }] : [];
  });
}

/** Leaves out what the code will say again. */
function essence(seen: Observation): object {
  if (seen.type !== "call") return seen;
  const { type, tool, ref, arguments: args, ...rest } = seen;
  return seen.revised ? { ...rest, arguments: args } : rest;
}

export function addUsage(total: Usage | undefined, more: Usage): Usage {
  if (!total) return more;
  return {
    input_tokens: (total.input_tokens ?? 0) + (more.input_tokens ?? 0),
    output_tokens: (total.output_tokens ?? 0) + (more.output_tokens ?? 0),
    cost: total.cost && more.cost && (Number(total.cost) + Number(more.cost)).toFixed(12),
  };
}
