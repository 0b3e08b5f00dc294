export * from "./client/index.js";
export { connect, type Connection, type ConnectOptions } from "./connection/connect.js";
export type { CallOptions, Context } from "./durable/context.js";
export { type Durable, durable, type DurableOptions } from "./durable/durable.js";
export { CallDiffered, CallFailed, ChildFailed, type Outcome, SignalTimeout, StepFailed } from "./durable/errors.js";
export type { Recorded } from "./durable/json.js";
export type * from "./protocol.js";
export {
  type Agent,
  agent,
  type AgentOptions,
  type BuiltInPlanner,
  modelAgent,
  type ModelAgentOptions,
  type Planner,
  type ReadCheck,
  WholeLogNeeded,
} from "./serving/agent.js";
export type { App, GatewayOptions, Model, NamedApp, Price } from "./serving/app.js";
export { type DefinitionOptions, type Definitions, definitions } from "./serving/definitions.js";
export type { TaskFiles } from "./serving/files.js";
export { createHandler } from "./serving/handler.js";
export type { AllowanceOptions, ChannelOptions, Draw, Escalation, Tier } from "./serving/policy.js";
export type { HandlerOptions } from "./serving/responder.js";
export type { Schema } from "./serving/schema.js";
export type { ClientCredentials, SecretReference } from "./serving/secret.js";
export { PartialResult, RetryLater, tool, ToolError, WillCallBack } from "./serving/tool.js";
export type {
  CallContext,
  HandoffOptions,
  ReadOptions,
  Retry,
  Tool,
  ToolContext,
  WriteOptions,
} from "./serving/tool.js";
export { SignatureError, type SigningSecret } from "./signature.js";
export { verifyWebhook, type WebhookEvent } from "./webhooks.js";
