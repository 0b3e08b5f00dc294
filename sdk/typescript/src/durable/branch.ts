/** Where in a run the present code is: in which adapter's loop, and whether inside a step. */

import type { Step } from "../protocol.js";
import { currentScope, type Scope, within } from "../serving/scope.js";
import type { Request } from "./actions.js";
import type { Context } from "./context.js";
import { thrownAt } from "./frames.js";
import type { Entry, Id } from "./record.js";
import type { Run } from "./run.js";

/** What all branches of a run share. */
interface Shared {
  run: Run;
  ctx: Context;
  /** Those that the task's owner may use. */
  tools: Step["tools"];
}

export class Branch implements Scope {
  /** Set once `refuse` has been called. */
  refusal: TypeError | undefined;

  constructor(
    readonly shared: Shared,
    readonly path?: string,
    readonly step?: string,
  ) {}

  static current(): Branch | undefined {
    const scope = currentScope();
    return scope instanceof Branch ? scope : undefined;
  }

  /** Runs code whose uses of `ctx` are counted apart from those of other branches. */
  fork<T>(name: string, run: (branch: Branch) => T): T {
    // A throwaway id, for its count of the forks that had this name.
    const { n } = this.identify("step", name, "fork");
    const branch = new Branch(this.shared, `${this.path ?? ""}/${name}#${n}`, this.step);
    return within(branch, () => run(branch));
  }

  identify(kind: Id["kind"], name: string, digest?: string): Id {
    if (this.step !== undefined) {
      this.refuse(`the step \`${this.step}\` waits for \`ctx\`, which a replay would skip; do that outside the step`);
    }
    return this.shared.run.identify({ kind, name, digest, branch: this.path });
  }

  /** `read` makes the result of the entry, or throws what the code is to get in its place. */
  request<T>(id: Id, request: Request, read: (entry: Entry) => T): Promise<T> {
    const site = new Error();
    const result = this.shared.run.request(id, request).then((entry) => {
      try {
        return read(entry);
      } catch (error) {
        throw thrownAt(site, error as Error);
      }
    });
    // The code may await another result first, and Node would end the process meanwhile.
    result.catch(() => undefined);
    return result;
  }

  /** Makes the task a dead letter, even if a framework catches the error. */
  refuse(message: string): never {
    const error = (this.refusal = new TypeError(message));
    this.shared.run.crash(error);
    throw error;
  }

  onDirectUse(tool: string, how: "run" | "call"): never {
    const effect = how === "run" ? "would bypass the gate" : "would run nothing";
    this.refuse(`using \`${tool}\` directly in a durable function ${effect}; await \`ctx.call(tool, args)\` instead`);
  }
}
