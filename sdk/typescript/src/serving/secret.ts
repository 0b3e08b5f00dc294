/** Definitions never hold a secret. They say where Leasehold reads it. */

export type SecretReference = { env: string } | { file: string };
