// The core's log lines, for whoever asks.
import { wrong } from "./checks.js";
import { calls, type Instance } from "./instance.js";

/** `console` is one, and so are most logging libraries' loggers. */
export interface Logger {
  /** Joins, leaves and refusals, with their causes. */
  info(line: string): unknown;
  /** Dropped packets and mispredictions, with their causes. There can be many. */
  debug?(line: string): unknown;
}

let logger: Logger | undefined;

/** Has servers and clients log there, or with none stops that. In Node, `NODE_DEBUG=foretick` logs to standard error. */
export function setLogger(to?: Logger): void {
  if (to !== undefined && typeof to?.info !== "function")
    throw wrong(
      "the logger",
      "an object with an info method, such as console",
      to,
    );
  logger = to;
}

/** Passes on what an instance has logged. It logs nothing until this is first called with a logger set. */
export function flushLogs(instance: Instance): void {
  const length = logger ? instance.call(calls.take_logs) : 0;
  if (length === 0) return;
  for (const line of instance.text(length - 1).split("\n")) {
    const text = line.slice(line.indexOf(" ") + 1);
    if (line.startsWith("DEBUG")) logger?.debug?.(text);
    else logger?.info(text);
  }
}
