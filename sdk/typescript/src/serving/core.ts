/** Answers a worker's request, whatever transport it came through. The status decides what becomes of a write. */

import type { Step } from "../protocol.js";
import { type AgentDeclaration, type Planner, PlannerError, WholeLogNeeded } from "./agent.js";
import { type App, contents } from "./app.js";
import { type FileSource, taskFiles } from "./files.js";
import { check } from "./schema.js";
import { loadScopes, type Scope, within } from "./scope.js";
import { isWrite, PartialResult, RetryLater, type ToolContext, ToolError, WillCallBack } from "./tool.js";

/** Hears what a function threw unexpectedly. `route` is such as `tools/refund`. */
export type ErrorListener = (error: unknown, route: string) => void;

export interface Answer {
  status: number;
  /** JSON. */
  body: string;
  /** In seconds. */
  retryAfter?: number;
}

/** A call's context as it arrives. Leasehold gives a key only to what it knows as a write. */
export type Caller = Omit<ToolContext, "idempotencyKey"> & { idempotencyKey: string | undefined };

/** Each method gives undefined if the app has no such function. None of them rejects. */
export interface Core {
  plan(step: Step, speak?: Scope["speak"]): Promise<Answer> | undefined;
  call(tool: string, args: unknown, caller: Caller): Promise<Answer> | undefined;
  lookUp(tool: string, context: ToolContext): Promise<Answer> | undefined;
}

export function answer(status: number, value: unknown): Answer {
  // In a list, whatever has no JSON becomes null.
  return { status, body: JSON.stringify([value]).slice(1, -1) };
}

function logError(error: unknown, route: string): void {
  console.error(`leasehold: ${route} failed:`, error);
}

export function createCore(app: App, files: FileSource, onError: ErrorListener = logError): Core {
  const { agents, tools } = contents(app);
  const warned = new Set<string>();
  const plannerScope: Scope = {
    files,
    onDirectUse(tool, how) {
      if (how === "call" || warned.has(tool)) return;
      warned.add(tool);
      console.warn(`leasehold: a planner ran \`${tool}\` directly, so nothing checked, approved or recorded the call`);
    },
  };

  const withFiles = (context: ToolContext) =>
    Object.defineProperty(context, "files", { value: taskFiles(files, context, context.taskId) });

  function failure(error: unknown, route: string): Answer {
    if (error instanceof ToolError) return answer(422, error.message);
    if (error instanceof RetryLater) {
      return { ...answer(429, error.message), retryAfter: error.seconds && Math.ceil(error.seconds) };
    }
    onError(error, route);
    // Leasehold takes a write that ends like this as uncertain, which it is.
    return answer(500, "the function threw an error; the app's log has it");
  }

  /** From a tool, these statuses would claim that its write had not happened. */
  function plannerFailure(error: unknown, route: string): Answer {
    if (error instanceof WholeLogNeeded) return answer(409, "the planner needs the whole log");
    if (!(error instanceof PlannerError)) return failure(error, route);
    const { code, message, cause } = error;
    onError(cause ?? error, route);
    return answer(code === "step_error" ? 500 : 422, { error: { code, message } });
  }

  return {
    plan(step, speak) {
      const agent = agents.get(step.task.agent);
      if (typeof agent?.planner !== "function") return undefined;
      const route = `planners/${agent.name}`;
      const scope = { ...plannerScope, speak };
      return plan(agent, agent.planner, step, scope).catch((error: unknown) => plannerFailure(error, route));
    },

    call(name, sent, caller) {
      const tool = tools.get(name);
      const run = tool?.run;
      if (!run) return undefined;
      const idempotencyKey = (isWrite(tool) ? caller.idempotencyKey : undefined) ?? caller.callId;
      if (isWrite(tool) && caller.idempotencyKey === undefined) {
        // Only a call that has a key has been approved.
        const advice = "apply the app's definitions again";
        return Promise.resolve(answer(400, `\`${name}\` is a write here, but was called as a read; ${advice}`));
      }
      return within(undefined, async () => {
        const args = await check(tool.parameters, sent);
        if (args.problem !== undefined) return answer(422, `the arguments do not fit: ${args.problem}`);
        const result = await run(args.value, withFiles({ ...caller, idempotencyKey }));
        if (result instanceof WillCallBack) {
          // Without a callback, Leasehold would take a 202 as success.
          if (!caller.callbackUrl) throw new TypeError("`WillCallBack` needs `callback` in the applied definition");
          return answer(202, null);
        }
        return result instanceof PartialResult ? answer(207, result.result) : answer(200, result);
      }).catch((error: unknown) => failure(error, `tools/${name}`));
    },

    lookUp(name, context) {
      const lookup = tools.get(name)?.lookup;
      if (!lookup) return undefined;
      return within(undefined, async () => {
        const result = await lookup(withFiles(context));
        // `false` too, for a function that only checks: taking it as found would report a write that never happened.
        return answer(200, result == null || result === false ? { found: false } : { found: true, result });
      }).catch((error: unknown) => failure(error, `lookups/${name}`));
    },
  };
}

async function plan(agent: AgentDeclaration, planner: Planner, step: Step, scope: Scope): Promise<Answer> {
  const input = await check(agent.input, step.task.input);
  if (input.problem !== undefined) {
    const reason = `the input does not fit: ${input.problem}`;
    // Later on it is the schema that has changed, and a dead letter keeps the task's progress.
    return step.step === 1 ? answer(200, { action: { type: "fail", reason } }) : answer(422, reason);
  }
  step.task.input = input.value;
  if (step.state !== null) {
    const kept = await check(agent.state, step.state);
    if (kept.problem !== undefined) return answer(422, `the state does not fit: ${kept.problem}`);
    step.state = kept.value;
  }
  // Without scopes a hand-written planner loses only a warning.
  await loadScopes().catch(() => undefined);
  const { state, log_append, log_from, summary, usage, ...action } = await within(scope, () => planner(step));
  return answer(200, { action, state, log_append, log_from, summary, usage });
}
