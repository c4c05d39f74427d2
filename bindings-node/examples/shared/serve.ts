// Serves an example's page, and its match to browsers.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";

import * as ft from "foretick";
import { webRtcServer } from "foretick/webrtc";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

/** An option of the command line. */
export const text = (fallback: string) =>
  ({ type: "string", default: fallback }) as const;

export function botCount(given: string, most: number): number {
  const bots = Number(given);
  if (!(Number.isInteger(bots) && bots >= 0 && bots <= most))
    throw new Error(`--bots must be from 0 to ${most}`);
  return bots;
}

/** Returns the page's address. `/state` gives the truth, for whoever wants to check a client against it. */
export async function serve<D extends ft.Definition>(
  server: ft.Server<D>,
  { port, host }: { port: string; host: string },
  state: () => object,
): Promise<string> {
  const http = createServer(async (request, response) => {
    if (request.url === "/state")
      return void response.end(JSON.stringify(state()));
    const name = /^\/([\w-]+\.\w+)?(\?.*)?$/.exec(request.url ?? "");
    const file = name && (name[1] ?? "index.html");
    const body =
      file &&
      (await readFile(new URL(`public/${file}`, import.meta.url)).catch(
        () => undefined,
      ));
    if (body)
      response
        .writeHead(200, {
          "content-type": TYPES[extname(file)] ?? "text/plain",
        })
        .end(body);
    else response.writeHead(404).end();
  });
  await ft.listenWebSocket(server, {
    http,
    path: "/match",
    datagrams: await webRtcServer({ host }),
  });
  await once(http.listen(Number(port), host), "listening");
  return `http://${host}:${(http.address() as AddressInfo).port}/`;
}

export function run(main: () => Promise<void>, usage: string): void {
  main().catch((error: Error) => {
    console.error(`error: ${error.message}\nusage: ${usage}`);
    process.exit(1);
  });
}
