// Which pages may open a WebSocket. A browser sends a site's cookies with one, whichever page asks for it.
import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";

import { wrong } from "../core/checks.js";

export function checkOrigins(origins: readonly string[] | undefined): void {
  if (
    origins !== undefined &&
    !(
      Array.isArray(origins) &&
      origins.every((it) => URL.canParse(it) && new URL(it).origin === it)
    )
  ) {
    throw wrong(
      "origins",
      "an array of origins with no path, as 'https://example.com'",
      origins,
    );
  }
}

/** Why the page that made a request may not connect, if it may not. A program names no page. */
export function whyForbidden(
  request: IncomingMessage,
  origins: readonly string[] | undefined,
): string | undefined {
  const { origin } = request.headers;
  if (origin === undefined || origins?.includes(origin)) return undefined;
  if (origins) return "its page is not among the `origins`";
  if (hasCredentials(request) && !isOwnSite(request, origin)) {
    return "it has the player's credentials, and its page is of another site; if that site is yours, list it in `origins`";
  }
  return undefined;
}

function hasCredentials({ headers, socket }: IncomingMessage): boolean {
  return Boolean(
    headers.cookie || headers.authorization || (socket as TLSSocket).authorized,
  );
}

/** Ports do not count, since they share cookies. A page cannot set either header. */
function isOwnSite({ headers }: IncomingMessage, origin: string): boolean {
  const page = hostName(origin);
  const hosts = [headers.host, headers["x-forwarded-host"]]
    .flat()
    .flatMap((list) => list?.split(",") ?? []);
  return (
    page !== undefined &&
    hosts.some((host) => hostName(`http://${host.trim()}`) === page)
  );
}

const hostName = (url: string): string | undefined =>
  URL.canParse(url) ? new URL(url).hostname : undefined;
