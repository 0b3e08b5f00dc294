/** The parts of an approval policy, with the keys that they have in a definition file. Rules are CEL. */

import type { Duration, Money, Over, ReviewKind } from "../resources.js";
import type { SecretReference } from "./secret.js";

export interface Tier {
  /** Without it, every call matches. */
  when?: string;
  /** How many different people. 0 is a standing approval. */
  approvers: number;
  /** In place of `approval.permission`. */
  permission?: string;
}

export interface Escalation {
  /** From when the review opened. */
  after: Duration;
  notify: readonly string[];
}

/** The rules that say what a call takes from an allowance. */
export interface Draw {
  amount: string;
  /** Without it, a tenant's calls share one sum. */
  key?: string;
}

/** A cap on a sum over a rolling window. */
export interface AllowanceOptions {
  /** For each tenant and key. */
  max: Money | number;
  window: Duration;
  /** `deny` by default. */
  over?: Over;
}

interface Slack {
  token: SecretReference;
  /** Without it, messages have no buttons. */
  signing_secret?: SecretReference;
  channel: string;
  base_url?: string;
}

interface Mail {
  /** It holds a URL such as `smtps://user:password@host`. */
  url: SecretReference;
  from: string;
  to: readonly string[];
}

/** A place where people are told that something waits for them. */
export type ChannelOptions = {
  tenant?: string;
  /** What it is told of, whichever tool or agent that is about. */
  events?: readonly (ReviewKind | "schedule.failed")[];
} & ({ slack: Slack; mail?: never } | { mail: Mail; slack?: never });
