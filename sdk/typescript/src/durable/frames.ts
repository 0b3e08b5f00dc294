/** Points an error at the user's own code. */

const MAX_FRAMES = 5;
const FRAME = /^\s+at /;

const framesOf = (error: Error) => (error.stack ?? "").split("\n").filter((line) => FRAME.test(line));

/** Gives an error the stack of the place where the code asked for what failed. */
export function thrownAt<E extends Error>(site: Error, error: E): E {
  error.stack = [`${error.name}: ${error.message}`, ...framesOf(site)].join("\n");
  return error;
}

/** The error's type and text, and the frames that are not Node's, a dependency's or this package's. */
export function explain(error: unknown): string {
  if (!(error instanceof Error))
    return `the function threw ${typeof error === "string" ? error : "a value that is not an Error"}`;
  // This function's own frame shows where the package is, even if it is linked or has source maps.
  const root = /([^\s(]+[/\\])durable[/\\]frames\.[jt]s/.exec(new Error().stack ?? "")?.[1];
  const own = framesOf(error).filter(
    (line) => /:\d+\)?$/.test(line) && !/node_modules|[( ]node:/.test(line) && !(root && line.includes(root)),
  );
  // Leasehold cuts a message at 2 KiB, and the frames must survive that.
  return [`${error.name}: ${error.message.slice(0, 1000)}`, ...own.slice(0, MAX_FRAMES)].join("\n");
}
