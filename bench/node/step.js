/** What a step stores, in every system: about 200 bytes of JSON. */
export const valueOf = (step) => ({ step, text: "x".repeat(180) });
