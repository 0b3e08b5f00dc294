/** How a request to the API can fail. */

import type { Task } from "../resources.js";

export abstract class LeaseholdError extends Error {
  /** Set for a submission, a signal, a message or a gateway's call. It may have been stored, so repeat it with this. */
  idempotencyKey?: string;
}

/** No complete reply came, even after retries. */
export class ConnectionError extends LeaseholdError {
  override name = "ConnectionError";
}

/** The task of a gateway's call has ended without success. `tasks.calls` says what became of the call. */
export class TaskFailed extends LeaseholdError {
  override name = "TaskFailed";

  constructor(readonly task: Task) {
    super(`the task ${task.id} ended as ${task.status}${task.reason ? `: ${task.reason.message}` : ""}`);
  }
}

export interface DefinitionProblem {
  file: string | null;
  line: number | null;
  message: string;
}

/** The API answered with an error. */
export class ApiError extends LeaseholdError {
  override name = "ApiError";
  readonly status: number;
  /** Stable, so branch on this. It is `http_502` and the like if something other than Leasehold answered. */
  readonly code: string;
  /** With `invalid_definitions`: each fault. */
  readonly problems: DefinitionProblem[];

  constructor(status: number, body: string) {
    const problem = parseProblem(body);
    super(problem?.detail ?? `HTTP ${status} ${body.slice(0, 200)}`.trim());
    this.status = status;
    this.code = problem?.code ?? `http_${status}`;
    this.problems = problem?.problems ?? [];
  }
}

interface Problem {
  code?: string;
  detail?: string;
  problems?: DefinitionProblem[];
}

function parseProblem(body: string): Problem | undefined {
  try {
    const problem = JSON.parse(body) as Problem | null;
    return typeof problem?.code === "string" ? problem : undefined;
  } catch {
    return undefined;
  }
}
