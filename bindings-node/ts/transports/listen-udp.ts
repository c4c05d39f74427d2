// A server's UDP socket, for native clients.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";

import { onlyOptions } from "../core/checks.js";
import { enlarge, resolve } from "./connect-udp.js";
import { InvalidValueError } from "../core/errors.js";
import type { Listener } from "./listen.js";
import type { Definition } from "../schema/schema.js";
import type { SecureDrops } from "../core/generated.js";
import {
  addressText,
  checkBinding,
  Peers,
  type Address,
  type Arrival,
} from "./secure.js";
import { limitsOf, type Connection, type Server } from "../engine/server.js";

const UPDATE_EVERY = 50;

/** Who is asking to join. What their token said is missing on an insecure socket. */
export interface UdpPeer extends Address {
  clientId?: bigint;
  /** 256 bytes: what the backend wrote, padded with zeros. */
  userData?: Uint8Array;
}

export interface UdpOptions {
  /** The default, 0, takes any free port. */
  port?: number;
  /** The default is loopback, which needs no more. Any other needs a `key`, or `insecure`. */
  host?: string;
  /** From `generateKey`. Only holders of tokens made with it can join. */
  key?: string;
  /** What tokens call this server, as `203.0.113.5:7777`, if that is not `host` and `port`. */
  addresses?: readonly string[];
  /** Names the game. Tokens made with another are ignored. */
  protocolId?: bigint | number;
  /** Takes anybody. Whoever can see or forge packets can then read them, or pose as a player. */
  insecure?: boolean;
  /** Checks a peer before it is admitted. Anything falsy refuses it; the rest becomes `connection.user`, which is otherwise the peer. */
  admit?(peer: UdpPeer): unknown;
}

export interface UdpListener extends Listener {
  /** The bytes that the system grants for packets that wait to be read. It is asked for 4 MiB. */
  readonly receiveBuffer: number;
  /** Packets that the secure layer dropped, or none on an insecure socket. */
  drops(): SecureDrops | undefined;
}

export async function listenUdp<D extends Definition>(
  server: Server<D>,
  options: UdpOptions = {},
): Promise<UdpListener> {
  onlyOptions("listenUdp", options, [
    "port",
    "host",
    "key",
    "addresses",
    "protocolId",
    "insecure",
    "admit",
  ]);
  const {
    port = 0,
    key,
    addresses = [],
    protocolId,
    insecure,
    admit = (peer): unknown => peer,
  } = options;
  const host = await resolve(options.host);
  if (insecure && key !== undefined)
    throw new InvalidValueError("listenUdp takes a key or insecure, not both");
  if (!insecure) checkBinding(key, addresses, host);

  const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
  let peers: Peers;
  try {
    await once(socket.bind(port, host), "listening");
    enlarge(socket);
    const own = addressText({
      address: { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host,
      port: socket.address().port,
    });
    // A packet that cannot be sent is lost like any other.
    const send = (packet: Uint8Array, to: Address): void =>
      socket.send(packet, to.port, to.address, () => {});
    peers = new Peers(
      {
        insecure,
        key,
        addresses: [...addresses, own],
        protocolId,
        ...limitsOf(server),
      },
      send,
    );
  } catch (error) {
    socket.close();
    throw error;
  }

  const { holdSeat } = limitsOf(server);
  const guests = new Map<number, Connection>();
  const end = (peer: number): void => {
    guests.get(peer)?.close();
    guests.delete(peer);
    peers.remove(peer);
  };
  /** A client id has one seat: a held one goes to the new peer, and any other is given up. Returns the number that the peer goes by. */
  const seat = ({ peer, former, token }: Arrival, user: unknown): number => {
    if (holdSeat > 0 && guests.get(former)?.player !== undefined) {
      peers.resume(former, peer);
      return former;
    }
    if (guests.has(former)) end(former);
    const send = (payload: Uint8Array): void => peers.sendTo(peer, payload);
    const onClose = (): void => end(peer);
    guests.set(
      peer,
      server.accept(send, { user, onClose, key: token?.clientId }),
    );
    return peer;
  };
  const accept = (arrival: Arrival, from: Address): number => {
    try {
      const user = admit({ ...from, ...arrival.token });
      if (user instanceof Promise)
        throw new TypeError("admit cannot be async for UDP");
      if (user) return seat(arrival, user);
    } catch (error) {
      console.error("foretick: admit failed:", error);
    }
    return arrival.peer;
  };
  const receive = (packet: Uint8Array, from: Address): void => {
    const arrival = peers.receive(packet, from);
    if (!arrival) return;
    const { isNew, hasLeft, mayWait, payload } = arrival;
    const peer = isNew ? accept(arrival, from) : arrival.peer;
    const connection = guests.get(peer);
    if (!connection || hasLeft) return end(peer);
    if (payload) connection.receive(payload);
    if (isNew && !mayWait) {
      server.flush();
      if (connection.player === undefined) end(peer);
    }
  };

  /** A game that loads a level may send nothing meanwhile. */
  const excuseLoaders = (): void => {
    const { world } = server;
    const loaders = new Set<number | undefined>(
      world.players().filter((player) => !world.isReady(player)),
    );
    if (loaders.size === 0) return;
    for (const [peer, connection] of guests)
      if (loaders.has(connection.player)) peers.excuse(peer);
  };
  const timer = setInterval(() => {
    if (!server.closed) excuseLoaders();
    peers.update();
  }, UPDATE_EVERY).unref();
  let closing: Promise<void> | undefined;
  socket.on("error", (error) => console.error("foretick: UDP:", error));
  socket.on("message", (packet, { address, port: from }) => {
    try {
      if (!server.closed && !closing && from !== 0)
        receive(packet, { address, port: from });
    } catch (error) {
      console.error("foretick: UDP:", error);
    }
  });
  return {
    port: socket.address().port,
    receiveBuffer: socket.getRecvBufferSize(),
    drops: () => peers.drops(),
    close() {
      clearInterval(timer);
      for (const peer of guests.keys()) end(peer);
      // The last packets leave on the next turn of the event loop.
      return (closing ??= new Promise((done) =>
        setImmediate(() => socket.close(done)),
      ));
    },
  };
}
