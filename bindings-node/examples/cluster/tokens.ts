// A backend that hands out connect tokens, for native clients on secure UDP. Put it behind HTTPS.
import { createServer, type IncomingMessage, type Server } from "node:http";

import * as ft from "foretick";

/** `signIn` gives the account's number, or none. `servers` gives those to try, the best first. */
export function tokenBackend(
  key: string,
  signIn: (request: IncomingMessage) => Promise<bigint | undefined>,
  servers: () => string[],
): Server {
  return createServer(async (request, response) => {
    try {
      const clientId = await signIn(request);
      if (clientId === undefined) return void response.writeHead(401).end();
      const token = ft.createToken({ key, clientId, servers: servers() });
      response
        .writeHead(200, {
          "content-type": "application/octet-stream",
          "cache-control": "no-store",
        })
        .end(token);
    } catch (error) {
      console.error(error);
      response.writeHead(500).end();
    }
  });
}
