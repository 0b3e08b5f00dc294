// One customer's thread. The browser talks to Leasehold itself, with a token that it gets from the shop.

/** @typedef {{id: string, role: string, content: string}} Message */
/** @typedef {{review_id: string, version: number, plan_hash: string, can_decide: boolean, impact: string}} Approval */
/** @typedef {{waiting_for: string | null, approvals: Approval[]}} Turn */
/** @typedef {{type: string, text: string, data: Message}} ThreadEvent */

/** @param {Response} response */
async function checked(response) {
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** Each connection has a new token. Its stream ends when that expires, and the page then connects again. */
export async function connect() {
  const { url, key, token } = await (await checked(await fetch("/token", { method: "POST" }))).json();
  const thread = `/v1/threads/${encodeURIComponent(key)}`;

  /** @type {(path: string, body?: object, more?: Record<string, string>) => Promise<Response>} */
  const request = async (path, body, more) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...more };
    return checked(await fetch(url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }));
  };

  return {
    /** @returns {Promise<{turn: Turn | null, cursor: string}>} */
    state: async () => (await request(thread)).json(),

    /** @returns {AsyncGenerator<Message>} */
    async *messages() {
      for (let query = ""; ; ) {
        const { items, next_cursor } = await (await request(`${thread}/messages${query}`)).json();
        yield* items;
        if (!next_cursor) return;
        query = `?cursor=${encodeURIComponent(next_cursor)}`;
      }
    },

    /**
     * With `steer`, "stop, wrong order" withdraws a refund that still waits.
     * @param {string} content
     * @param {string} once Sending it again under this key adds no second message.
     */
    send: (content, once) => request(`${thread}/messages`, { content, if_busy: "steer" }, { "Idempotency-Key": once }),

    /** @type {(approval: Approval, decision: string) => Promise<Response>} */
    decide: ({ review_id, version, plan_hash }, decision) =>
      request(`/v1/reviews/${review_id}/decision`, { decision, expected_version: version, plan_hash }),

    /**
     * `EventSource` cannot send a token, so this reads the stream itself.
     * @param {string} cursor
     * @returns {AsyncGenerator<ThreadEvent>}
     */
    async *events(cursor) {
      const { body } = await request(`${thread}/events?cursor=${cursor}`);
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      try {
        for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
          const lines = (rest + piece.value).split("\n");
          rest = lines.pop() ?? "";
          for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
        }
      } finally {
        await reader?.cancel();
      }
    },
  };
}
