// What the stand-in for a model says in the workloads `mix` and `conversations`, and how fast.
import process from "node:process";

/** In milliseconds, and the same in every process. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export const MIX = { pauseMs: 50, wordsBeforeCall: 3, wordsOfAnswer: 10 };
export const CHAT = { pauseMs: 100, words: 100 };

/** The calls of the task with that number: two or three reads, a write, and for one in fifty a write to approve. */
export function callsOf(order) {
  return ["read", "read", ...(order % 3 === 0 ? ["read"] : []), "record", ...(order % 50 === 0 ? ["refund"] : [])];
}

/** How long the model pauses in all the replies of that task. */
export const modelMsOf = (order) => MIX.pauseMs * (callsOf(order).length * MIX.wordsBeforeCall + MIX.wordsOfAnswer);

export const answerOf = (order) => Array(MIX.wordsOfAnswer).fill(`order${order}.`);
