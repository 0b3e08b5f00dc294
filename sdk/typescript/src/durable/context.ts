/** The `ctx` of a durable function. */

import { randomUUID } from "node:crypto";
import type { Memory } from "../conversation.js";
import { nameOf } from "../named.js";
import type { CallObservation, Observation, Proposal, SteeringMessage, Step, ThreadHistory } from "../protocol.js";
import type { Duration } from "../resources.js";
import type { Agent } from "../serving/agent.js";
import { type FileSource, taskFiles, type TaskFiles } from "../serving/files.js";
import { jsonSchema, type Schema } from "../serving/schema.js";
import { within } from "../serving/scope.js";
import { type Tool, ToolError } from "../serving/tool.js";
import { Branch } from "./branch.js";
import { milliseconds } from "./duration.js";
import { callError, ChildFailed, type Outcome, SignalTimeout, StepFailed } from "./errors.js";
import { derivedUuid, digest, type Recorded, roundTrip } from "./json.js";
import type { Run } from "./run.js";

export type CallOptions = Pick<Proposal, "require_approval">;

type Seen<Type> = Extract<Observation, { type: Type }>;

/** Whatever a function does other than through this runs again on each replay. */
export interface Context {
  readonly taskId: string;
  readonly tenant: string;
  readonly user: string;
  /** In a shadow each write ends as `cancelled`, with the code `shadowed`. Steps run as usual. */
  readonly shadow: boolean;
  /** The conversation up to the message that began this turn. It is undefined outside a thread. */
  readonly thread: ThreadHistory | undefined;
  /** The owner's, as they were when the function first read this. It is empty unless the agent has `memory`. */
  readonly memories: Memory[];
  /** The task's files. Use them only inside a step, so that a replay neither makes nor reads one again. */
  readonly files: TaskFiles;

  /**
   * Takes the steering messages that it has not given before. While there is one that the function has neither taken
   * nor been shown on a `CallFailed`, its writes are withdrawn.
   */
  messages(): SteeringMessage[];

  /**
   * Runs a function and records its result as JSON. It runs again only if that was not committed, or if it throws.
   * A `ToolError` is final, and comes back as `StepFailed`. A replay checks that `args` have not changed.
   */
  step<Result, Arguments extends unknown[] = []>(
    name: string,
    run: (...args: Arguments) => Result,
    ...args: Arguments
  ): Promise<Recorded<Awaited<Result>>>;

  /** Sends a call through the gate, which may take days. It throws `CallFailed` or `CallDiffered`. */
  call<Arguments = unknown, Result = unknown>(
    tool: Tool<Arguments, Result> | string,
    args: NoInfer<Arguments>,
    options?: CallOptions,
  ): Promise<Recorded<Result>>;

  /** Like `call`, but it gives the whole observation and does not throw. */
  outcome<Arguments = unknown, Result = unknown>(
    tool: Tool<Arguments, Result> | string,
    args: NoInfer<Arguments>,
    options?: CallOptions,
  ): Promise<Outcome<Arguments, Recorded<Result>>>;

  /** For a duration or a number of milliseconds, or until a time. */
  sleep(time: Duration | number | Date): Promise<void>;

  /** Gives the signal's payload, whose type is not checked. It throws `SignalTimeout`. */
  waitSignal<Payload = unknown>(name: string, options?: { timeout?: Duration | number }): Promise<Payload>;
  /** `waitSignal`, under its action's name. */
  wait_signal: Context["waitSignal"];

  /** Opens a `question` review, and gives its answer. */
  askUser<Answer = unknown>(question: string, schema?: Schema<Answer, unknown>): Promise<Answer>;
  /** `askUser`, under its action's name. */
  ask_user: Context["askUser"];

  /** Runs a task of an agent in `spawns`, and gives its output. It throws `ChildFailed`. */
  spawn<Input = unknown, Output = unknown>(
    agent: Agent<Input, Output> | string,
    input: NoInfer<Input>,
  ): Promise<Recorded<Output>>;

  /** Streams text to those who watch the task, and adds it to the next decision's `summary`. A replay does neither. */
  emit(text: string): void;

  /** The time at which the function first came here. */
  now(): Date;

  /** The same in every run, even before it is committed. It follows from the task's id, so it is no secret. */
  uuid(): string;
}

/** Gives the branch in which the function starts. */
export function createContext(run: Run, { task, tools, thread }: Step, files: FileSource | undefined): Branch {
  const here = () => {
    const branch = Branch.current();
    return branch?.shared.run === run ? branch : root;
  };
  const deadline = (time: Duration | number) => {
    const ms = milliseconds(time);
    return run.immediate(here().identify("timer", String(time)), () => run.clock() + ms);
  };

  function step(name: string, work: (...args: unknown[]) => unknown, ...args: unknown[]) {
    const branch = here();
    const id = branch.identify("step", name, args.length > 0 ? digest(args) : undefined);
    const runOnce = async () => {
      const inner = new Branch(branch.shared, branch.path, name);
      let result: unknown;
      try {
        result = await within(inner, () => work(...args));
      } catch (error) {
        if (!(error instanceof ToolError)) run.speech.retract(inner);
        throw error;
      }
      // If the step caught it and were recorded, a replay would not meet it again.
      if (inner.refusal) throw inner.refusal;
      try {
        return roundTrip(result);
      } catch (error) {
        return branch.refuse(`the result of the step \`${name}\` is not JSON: ${(error as Error).message}`);
      }
    };
    return branch.request(id, { kind: "step", run: runOnce }, ({ value, error }) => {
      if (error !== undefined) throw new StepFailed(name, error);
      return value;
    });
  }

  const calling =
    (read: (outcome: CallObservation) => unknown) =>
    (tool: Tool | string, args: unknown = {}, options?: CallOptions) => {
      const proposal = { tool: nameOf(tool), arguments: roundTrip(args), require_approval: options?.require_approval };
      const id = here().identify("call", proposal.tool, digest(proposal.arguments));
      return here().request(id, { kind: "call", proposal }, ({ value, messages }) => {
        const asked = { type: "call", ref: null, tool: proposal.tool, arguments: roundTrip(proposal.arguments) };
        const withdrawnBy = messages && { messages: run.inbox.show(...messages) };
        return read({ ...asked, ...(value as object), ...withdrawnBy } as CallObservation);
      });
    };

  function sleep(time: Duration | number | Date) {
    const [name, until] = time instanceof Date ? [time.toISOString(), time.getTime()] : [String(time), deadline(time)];
    return here().request(here().identify("sleep", name), { kind: "sleep", until }, () => undefined);
  }

  function waitSignal(name: string, { timeout }: { timeout?: Duration | number } = {}) {
    const until = timeout === undefined ? undefined : deadline(timeout);
    return here().request(here().identify("signal", name), { kind: "signal", until }, ({ value }) => {
      const { timed_out, payload } = value as Seen<"signal">;
      if (timed_out) throw new SignalTimeout(name);
      return payload;
    });
  }

  function askUser(question: string, answer?: Schema) {
    const schema = answer && jsonSchema(answer, "the schema of an answer");
    const id = here().identify("question", Array.from(question).slice(0, 60).join(""), digest(question));
    return here().request(id, { kind: "question", question, schema }, ({ value }) => (value as Seen<"answer">).answer);
  }

  function spawn(agent: Agent | string, input: unknown) {
    const child = { agent: nameOf(agent), input: roundTrip(input) };
    const id = here().identify("child", child.agent, digest(child.input));
    return here().request(id, { kind: "child", child }, ({ value, messages }) => {
      const { task_id, status, output, reason } = value as Seen<"child">;
      if (status === "succeeded") return output;
      throw new ChildFailed(child.agent, task_id, status, reason, messages && run.inbox.show(...messages));
    });
  }

  const isInStep = () => here().step !== undefined;
  const filesInStep: FileSource = (owner) => {
    if (!isInStep()) here().refuse("`ctx.files` is used outside a step, so a replay would repeat it; use `ctx.step`");
    return files?.(owner) ?? here().refuse("`ctx.files` needs `connect`, a handler or `simulate`");
  };
  const ctx = {
    taskId: task.id,
    tenant: task.tenant,
    user: task.user,
    shadow: task.shadow ?? false,
    thread,
    get memories() {
      return run.memories();
    },
    files: taskFiles(filesInStep, task, task.id),
    messages: () => run.takeMessages(here().identify("take", "")),
    step,
    call: calling((outcome) => {
      const error = callError(outcome);
      if (error) throw error;
      return outcome.result;
    }),
    outcome: calling((outcome) => outcome),
    sleep,
    waitSignal,
    wait_signal: waitSignal,
    askUser,
    ask_user: askUser,
    spawn,
    emit(text: string) {
      run.emit(text, isInStep() ? here() : undefined);
    },
    now: () => new Date(isInStep() ? run.clock() : run.immediate(here().identify("now", ""), run.clock)),
    uuid() {
      if (isInStep()) return randomUUID();
      const id = here().identify("uuid", "");
      return run.immediate(id, () => derivedUuid(`${task.id} ${id.branch ?? ""} ${id.n}`));
    },
  } satisfies Record<keyof Context, unknown>;
  const root: Branch = new Branch({ run, ctx: ctx as Context, tools });
  return root;
}
