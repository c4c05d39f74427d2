// What a client's transports share: an optional simulated link, and joining again after a break.
import { Rejoin } from "./breaks.js";
import type { Client, Transport } from "../engine/client.js";
import type { ClientDatagrams } from "./datagrams.js";
import { NotAllowedError } from "../core/errors.js";
import type { Definition } from "../schema/schema.js";
import type { Detour, LinkProfile } from "../tools/sim.js";

export interface ConnectOptions {
  /** A simulated bad link in front of the real one, to feel the game as a distant player would. */
  link?: LinkProfile;
  /** Whether to join again after a timeout, a restart of the server or a dropped socket. The default is true. */
  reconnect?: boolean;
  /** For a WebSocket, from `webRtcClient`: packets travel that way whenever it works. */
  datagrams?: ClientDatagrams;
}

export interface SocketTransport extends Transport {
  /** Changes the simulated link. */
  setLink(profile: LinkProfile): void;
  close(): void;
}

export interface Wire {
  send(packet: Uint8Array<ArrayBuffer>): void;
  poll?(): void;
  /** Gives up a socket that may have died without closing. */
  renew?(): void;
  close(): void;
}

let detourClass: typeof Detour | undefined;

/** The simulated link is left out of a lean client's download. */
export function useDetour(detour: typeof Detour): void {
  detourClass = detour;
}

/** Sets the client's transport to a wire, which `open` makes and whose packets go to `receive`. */
export function attach<D extends Definition>(
  client: Client<D>,
  { link, reconnect = true }: ConnectOptions,
  open: (receive: (packet: Uint8Array | ArrayBuffer) => void) => Wire,
): SocketTransport {
  let detour: Detour | undefined;
  const setLink = (profile: LinkProfile): void => {
    if (!detourClass)
      throw new NotAllowedError(
        "a simulated link needs 'foretick', not 'foretick/client'",
      );
    (detour ??= new detourClass((packet) => wire.send(packet))).setProfile(
      profile,
    );
  };
  if (link !== undefined) setLink(link);
  const wire = open((packet) =>
    detour ? detour.down.send(packet) : client.closed || client.receive(packet),
  );
  const rejoin = new Rejoin();
  const transport: SocketTransport = {
    setLink,
    send: (packet) => (detour ?? wire).send(packet),
    poll() {
      // Nothing is tried while a hidden tab has no frames.
      if (reconnect && rejoin.isDue(client.disconnectReason)) {
        if (client.disconnectReason === "timedOut") wire.renew?.();
        client.reconnect();
      }
      wire.poll?.();
      detour?.down.deliver((packet, arrival) =>
        client.receive(packet, arrival),
      );
    },
    close() {
      detour?.flush();
      wire.close();
    },
  };
  return (client.transport = transport);
}
