/** The client alone. It imports nothing of Node's, so it also runs in a browser. */

export type * from "../conversation.js";
export type * from "../resources.js";
export type * from "../versions.js";
export type { Agents, CompareOptions, TryOptions } from "./agents.js";
export { callBack, type CallbackOptions } from "./callbacks.js";
export type { AppliedDefinitions } from "./definitions.js";
export { ApiError, ConnectionError, type DefinitionProblem, LeaseholdError, TaskFailed } from "./errors.js";
export type { AnyFile, FileOptions, Files, UploadOptions } from "./files.js";
export type { Gateways } from "./gateways.js";
export { Leasehold } from "./leasehold.js";
export type {
  ApplyOptions,
  ClientOptions,
  EraseOptions,
  ExplainOptions,
  KeyOptions,
  StatsFilter,
} from "./leasehold.js";
export type { Memories } from "./memories.js";
export type { ReplyPart, TurnPlace } from "./reply.js";
export type { Reviews, ShownReview } from "./reviews.js";
export { isFinal } from "./tasks.js";
export type {
  ActionOptions,
  CompensateOptions,
  ForkOptions,
  KeyedOptions,
  StreamOptions,
  SubmitOptions,
} from "./tasks.js";
export type { TaskRef, Tasks, TranscriptOptions, WaitOptions } from "./tasks.js";
export type { OwnerOptions, SendOptions, Threads, TokenOptions } from "./threads.js";
export type { ApiRequest, Bytes, Paging, RequestOptions } from "./transport.js";
