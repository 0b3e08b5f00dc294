/** What a function has emitted since its last decision. */

export type Listener = (text: string) => void;

export class Speech {
  /** `by` is the attempt at a step that said it. */
  #pieces: { text: string; by: object | undefined }[] = [];
  #listener: Listener | undefined;

  /** Leasehold takes back what an earlier request for this step was told, so each request hears it all. */
  listen(listener: Listener | undefined): void {
    this.#listener = listener;
    if (this.#pieces.length > 0) listener?.(this.#text());
  }

  add(text: string, by?: object): void {
    if (!text) return;
    this.#pieces.push({ text, by });
    this.#listener?.(text);
  }

  /** The step has thrown, and will say it again. */
  retract(attempt: object): void {
    this.#pieces = this.#pieces.filter(({ by }) => by !== attempt);
  }

  /** Gives the text for a decision. */
  end(): string {
    const text = this.#text();
    this.#pieces = [];
    this.#listener = undefined;
    return text;
  }

  #text(): string {
    return this.#pieces.map(({ text }) => text).join("");
  }
}
