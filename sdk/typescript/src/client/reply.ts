/** Picks one turn's reply out of a thread's events. */

import type { Delta, Message, Thread, ThreadEvent, Turn } from "../conversation.js";
import type { Reason, TaskStatus } from "../resources.js";

/** A turn, and a place in its thread's events. */
export interface TurnPlace {
  task_id: string;
  cursor: string;
}

export type ReplyPart =
  /** `draft` is all of the message so far. */
  | { type: "text.delta"; text: string; draft: string }
  /** The draft is taken back. A whole message never is. */
  | { type: "text.reset"; draft: "" }
  /** The draft has become this message of the assistant's. */
  | ({ type: "message" } & Message)
  /** Always the last: the turn is final, has asked a question, or is `in_review`. */
  | ({ type: "turn.stopped" } & Turn & TurnPlace);

export async function* replyParts(
  events: AsyncIterable<ThreadEvent | Delta>,
  task_id: string,
  getThread: () => Promise<Thread>,
): AsyncGenerator<ReplyPart, void> {
  let draft = "";
  for await (const event of events) {
    if (event.task_id !== task_id) continue;
    if (event.seq === undefined) {
      if (event.type === "text.delta") yield { type: event.type, text: event.text, draft: (draft += event.text) };
      else if (draft) yield { type: event.type, draft: (draft = "") };
    } else if (event.type === "message.created" && event.data.role === "assistant") {
      const { id, content, files } = event.data as Pick<Message, "id" | "content" | "files">;
      draft = "";
      yield { type: "message", id, role: "assistant", content, ...(files && { files }), task_id, at: event.at };
    } else {
      const turn = await stoppedTurn(event, getThread);
      if (!turn) continue;
      yield { type: "turn.stopped", ...turn, cursor: event.cursor };
      return;
    }
  }
}

async function stoppedTurn({ type, task_id, data }: ThreadEvent, getThread: () => Promise<Thread>) {
  const stopped = (status: TaskStatus, waiting_for: string | null): Turn => ({
    task_id,
    status,
    waiting_for,
    approvals: [],
  });
  const ending = /^task\.(succeeded|failed|refused|cancelled)$/.exec(type)?.[1];
  if (ending) return stopped(ending as TaskStatus, null);
  if (type !== "task.parked") return undefined;
  if (data.status === "waiting" && (data.reason as Reason | undefined)?.code === "question") {
    return stopped("waiting", "question");
  }
  if (data.status !== "in_review") return undefined;
  // Someone may have decided since.
  const { turn } = await getThread();
  return turn?.task_id === task_id && turn.status === "in_review" ? turn : undefined;
}
