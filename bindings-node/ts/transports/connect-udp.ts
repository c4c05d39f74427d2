// A client's UDP socket.
import { randomBytes } from "node:crypto";
import { createSocket, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import {
  attach,
  type ConnectOptions,
  type SocketTransport,
} from "./channel.js";
import { onlyOptions, wrong } from "../core/checks.js";
import type { Client } from "../engine/client.js";
import { InvalidValueError } from "../core/errors.js";
import type { Definition } from "../schema/schema.js";
import { addressText, mint, SecureClient, type Address } from "./secure.js";

type Token = Uint8Array | ArrayBuffer;

export interface ConnectUdpOptions extends ConnectOptions {
  /** The server, unless a token names it. The default host is loopback, which needs no more. */
  port?: number;
  host?: string;
  /** From your backend. A token serves once, so to join again after a break, give a function that fetches one. */
  token?: Token | (() => Token | Promise<Token>);
  /** The server's key, to make its own tokens with: for bots and tools, since players must not have it. */
  key?: string;
  /** For a server that listens as insecure. */
  insecure?: boolean;
}

/** A name's first address, IPv4 if it has one, so that both sides of `localhost` choose alike. */
export async function resolve(host = "127.0.0.1"): Promise<string> {
  const all = await lookup(host, { all: true });
  return (all.find(({ family }) => family === 4) ?? all[0]).address;
}

/** Room for a crowd that joins at once, or for a closing peer's last messages. A system's default holds about 256 packets. */
const BUFFER = 4 << 20;

export function enlarge(socket: Socket): void {
  try {
    socket.setRecvBufferSize(BUFFER);
    socket.setSendBufferSize(BUFFER);
  } catch {
    // A system that refuses so much leaves it as it was, which a listener's `receiveBuffer` tells.
  }
}

/** A socket for each family, opened when it is first needed, since a token can name both. */
class Sockets {
  onPacket: (packet: Uint8Array, from: Address) => void = () => {};
  readonly #open = new Map<boolean, Socket>();
  #isClosed = false;

  readonly send = (packet: Uint8Array, { address, port }: Address): void => {
    if (this.#isClosed) return;
    const isSix = isIPv6(address);
    if (!this.#open.has(isSix)) {
      // A closed port at the other end is for the timeout to deal with.
      const socket = createSocket(isSix ? "udp6" : "udp4", (bytes, from) =>
        this.onPacket(bytes, from),
      ).on("error", () => {});
      this.#open.set(
        isSix,
        socket.bind(0, isLoopback(address) ? address : undefined, () =>
          enlarge(socket),
        ),
      );
    }
    this.#open.get(isSix)?.send(packet, port, address, () => {});
  };

  close(): void {
    // The last packets leave on the next turn of the event loop.
    if (!this.#isClosed)
      setImmediate(() => this.#open.forEach((socket) => socket.close()));
    this.#isClosed = true;
  }
}

const isLoopback = (address: string): boolean =>
  address === "::1" || address.startsWith("127.");

async function findServer({ port, host }: ConnectUdpOptions): Promise<Address> {
  if (
    port === undefined ||
    !Number.isInteger(port) ||
    port < 1 ||
    port > 65_535
  )
    throw wrong("the port", "from 1 to 65,535", port);
  return { address: await resolve(host), port };
}

/** Where tokens come from, and whether there can be more than one. */
async function tokenSource(
  options: ConnectUdpOptions,
): Promise<[() => Token | Promise<Token>, boolean]> {
  const { token, key } = options;
  if (token !== undefined)
    return typeof token === "function" ? [token, true] : [() => token, false];
  const server = await findServer(options);
  if (key === undefined && !isLoopback(server.address))
    throw new InvalidValueError(
      "a server beyond loopback must be joined with a token, with its key, or as insecure",
    );
  // A server that holds a seat knows the player by this.
  const clientId = randomBytes(8).readBigUInt64LE();
  return [() => mint({ key, clientId, servers: [addressText(server)] }), true];
}

/**
 * Connects a client to a server's `listenUdp`, or to a Rust or Python server. It resolves once the
 * secure handshake is done, or rejects with the cause. The client joins with its next updates.
 */
export async function connectUdp<D extends Definition>(
  client: Client<D>,
  options: ConnectUdpOptions,
): Promise<SocketTransport> {
  onlyOptions("connectUdp", options, [
    "port",
    "host",
    "token",
    "key",
    "insecure",
    "link",
    "reconnect",
  ]);
  if (
    [options.token, options.key, options.insecure || undefined].filter(
      (it) => it !== undefined,
    ).length > 1
  ) {
    throw new InvalidValueError(
      "connectUdp takes one of token, key and insecure",
    );
  }
  const sockets = new Sockets();
  if (options.insecure) {
    const server = await findServer(options);
    return attach(client, options, (receive) => {
      sockets.onPacket = (packet, from) =>
        addressText(from) === addressText(server) && receive(packet);
      return {
        send: (packet) => sockets.send(packet, server),
        close: () => sockets.close(),
      };
    });
  }

  const [fetchToken, hasMore] = await tokenSource(options);
  let session: SecureClient | undefined;
  let deliver: ((packet: Uint8Array) => void) | undefined;
  let isJoining = false;
  sockets.onPacket = (packet, from) => {
    const payload = session?.receive(packet, from);
    if (payload) deliver?.(payload);
  };
  const close = (): void => {
    session?.close();
    sockets.close();
  };
  const join = async (): Promise<void> => {
    isJoining = true;
    session = undefined;
    const fresh = (session = new SecureClient(
      await fetchToken(),
      sockets.send,
    ));
    for (
      fresh.update();
      fresh.status() === "connecting" && !client.closed;
      fresh.update()
    )
      await sleep(5);
    isJoining = false;
  };
  const rejoin = (): Promise<void> =>
    join().catch(async (error) => {
      console.error("foretick: could not join again:", error);
      await sleep(1000, undefined, { ref: false });
      isJoining = false;
      session = undefined;
    });

  try {
    await join();
    return attach(
      client,
      hasMore ? options : { ...options, reconnect: false },
      (receive) => {
        deliver = receive;
        return {
          send: (packet) => session?.sendPayload(packet),
          // In a new session the server says that it has forgotten this client, which then joins again.
          poll() {
            if (isJoining) return;
            session?.update();
            const isWanted =
              hasMore &&
              options.reconnect !== false &&
              client.status !== "disconnected";
            if (isWanted && session?.status() !== "connected") void rejoin();
          },
          close,
        };
      },
    );
  } catch (error) {
    close();
    throw error;
  }
}
