/** What a step stores, in every system: about 200 bytes of JSON. */
export const payloadOf = (step) => ({ step, text: "x".repeat(180) });
