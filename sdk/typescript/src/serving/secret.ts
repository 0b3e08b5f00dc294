/** Definitions never hold a secret. They say where Leasehold reads it. */

type StoredSecret = { env: string } | { file: string };

export type SecretReference = StoredSecret | { oauth: ClientCredentials };

/** How Leasehold gets an access token by OAuth's client credentials grant. */
export interface ClientCredentials {
  token_url: string;
  client_id: string;
  client_secret: StoredSecret;
  scope?: string;
  /** Where the token endpoint takes the client's id and secret. `basic` by default. */
  client_auth?: "basic" | "post";
  /** Further fields of the request, such as `audience`. */
  params?: Record<string, string>;
}
