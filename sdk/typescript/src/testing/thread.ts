/** Fills in the history that a test gives a turn. */

import type { Message, TurnInput } from "../conversation.js";
import type { Step, ThreadHistory } from "../protocol.js";

export interface ScriptedThread {
  key?: string;
  /** Without the task's input, which is added as the last. Each of the user's begins a turn, unless it has a `task_id`. */
  messages?: (Pick<Message, "role" | "content"> & Partial<Message>)[];
  calls?: ThreadHistory["calls"];
}

export function historyOf(thread: ScriptedThread, task: Step["task"], now: Date): ThreadHistory {
  const { key = "test", messages = [], calls = [] } = thread;
  const input = task.input as Partial<TurnInput> | null;
  const { text, ...files } = typeof input === "string" ? { text: input } : { ...input };
  if (typeof text !== "string")
    throw new TypeError("the input of a turn is the text of a message, or `{ text, files }`");
  const opening = { role: "user", content: text, ...files, task_id: task.id } as const;
  let turn = 0;
  const filled = [...messages, opening].map((message, index) => {
    if (message.role === "user") turn++;
    return { id: `message-${index + 1}`, task_id: `turn-${turn}`, at: now.toISOString(), ...message };
  });
  return { key, messages: filled, calls };
}
