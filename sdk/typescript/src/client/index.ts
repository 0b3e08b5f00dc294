/** The client alone. It imports nothing of Node's, so it also runs in a browser. */

export type * from "../conversation.js";
export type * from "../resources.js";
export { ApiError, ConnectionError, type DefinitionProblem, LeaseholdError } from "./errors.js";
export { type ApplyOptions, type ClientOptions, type ExplainOptions, Leasehold } from "./leasehold.js";
export type { Memories } from "./memories.js";
export type { ReplyPart, TurnPlace } from "./reply.js";
export type { Reviews, ShownReview } from "./reviews.js";
export { isFinal } from "./tasks.js";
export type { ActionOptions, KeyedOptions, StreamOptions, SubmitOptions } from "./tasks.js";
export type { TaskRef, Tasks, WaitOptions } from "./tasks.js";
export type { OwnerOptions, SendOptions, Threads, TokenOptions } from "./threads.js";
export type { ApiRequest, Paging, RequestOptions } from "./transport.js";
