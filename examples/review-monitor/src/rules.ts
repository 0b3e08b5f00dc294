/** Rules that stand in for a model, so that the example runs offline. A model would be called from here. */

import type { CustomerReview } from "./tools.js";

export function needsManager({ text }: CustomerReview): boolean {
  return /\b(lawyer|lawsuit|injur\w+|burn(ed|t)|allergic)\b/i.test(text);
}

export function draftReply({ author, stars, text }: CustomerReview): string {
  if (stars >= 4) return `Thank you, ${author}! We are glad that you like it.`;
  if (/\b(late|delayed|never arrived)\b/i.test(text)) {
    return `We are sorry about the wait, ${author}. Send us your order number and we will look into the delivery.`;
  }
  return `We are sorry that it fell short, ${author}. Write to us and we will put it right.`;
}
