// Keys, tokens and the core's secure layer.
import { randomBytes } from "node:crypto";
import { isIPv6 } from "node:net";

import { asBytes, onlyOptions, optional, wrong } from "../core/checks.js";
import type { SecureDrops } from "../core/generated.js";
import { flushLogs } from "../core/logs.js";
import { type Method, Part } from "../parts/part.js";
import { calls, decoder, encoder, NONE, shared } from "../core/instance.js";

export interface TokenOptions {
  /** The servers' key. */
  key: string;
  /** The servers to try in turn, as `203.0.113.5:7777` or `[2001:db8::1]:7777`. */
  servers: readonly string[];
  /** Who the player is. A server takes one session for each at a time. The default is random. */
  clientId?: bigint | number;
  /** For how many seconds it can be used to join. The default is 30. */
  validSeconds?: number;
  /** After how many seconds of silence either side gives up. The default is 10. */
  timeoutSeconds?: number;
  /** Up to 256 bytes for the server, which the player can neither read nor change. */
  userData?: Uint8Array | string;
  /** Names the game. A server ignores tokens made with another. */
  protocolId?: bigint | number;
}

export interface Address {
  address: string;
  port: number;
}

type Send = (packet: Uint8Array, to: Address) => void;
type Piece = number | string | Uint8Array;

const NOTHING = new Uint8Array(0);
/** No packet is as long, and no key, token or user data. */
const LONGEST_PIECE = 16_385;

export const addressText = ({ address, port }: Address): string =>
  isIPv6(address) ? `[${address.split("%")[0]}]:${port}` : `${address}:${port}`;

/** Puts the pieces where the core reads them, and returns the numbers to give with them. */
function pack(...pieces: Piece[]): number[] {
  let end = 0;
  return pieces.map((piece) => {
    if (typeof piece === "number") return piece;
    const bytes = (
      typeof piece === "string" ? encoder.encode(piece) : piece
    ).subarray(0, LONGEST_PIECE);
    shared.bytes.set(bytes, end);
    end += bytes.length;
    return bytes.length;
  });
}

function id(name: string, value: bigint | number | undefined): Uint8Array {
  if (value === undefined) return NOTHING;
  const number = Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof number !== "bigint" || BigInt.asUintN(64, number) !== number)
    throw wrong(name, "a whole number that fits 64 bits", value);
  return new Uint8Array(BigUint64Array.of(number).buffer);
}

/** With no key, the one that serves on loopback. */
function keyAndAddresses(
  key: string | undefined,
  addresses: readonly string[],
): Piece[] {
  // The message leaves the value out, since it may be a secret.
  if (key !== undefined && typeof key !== "string")
    throw wrong("the key", "a string of 64 hexadecimal digits", typeof key);
  if (!Array.isArray(addresses) || addresses.length > 32)
    throw wrong("the addresses", "an array of at most 32", addresses);
  return [
    ...(key === undefined ? [0] : [1, key]),
    addresses.length,
    ...addresses.map(String),
  ];
}

/** A new key, as 64 hexadecimal digits. Keep it to your servers and your backend. */
export const generateKey = (): string => randomBytes(32).toString("hex");

/** Lets one player join once. It holds their session's keys, so send it to them over HTTPS. */
export function createToken(options: TokenOptions): Uint8Array {
  onlyOptions("createToken", options, [
    "key",
    "servers",
    "clientId",
    "validSeconds",
    "timeoutSeconds",
    "userData",
    "protocolId",
  ]);
  if (options.key === undefined)
    throw wrong("the key", "a string of 64 hexadecimal digits", options.key);
  return mint(options);
}

export function mint({
  key,
  servers,
  clientId,
  validSeconds,
  timeoutSeconds,
  userData = "",
  protocolId,
}: Omit<TokenOptions, "key"> & { key?: string }): Uint8Array {
  const who =
    clientId === undefined ? randomBytes(8) : id("clientId", clientId);
  const data = typeof userData === "string" ? userData : asBytes(userData);
  shared.give(
    pack(
      ...keyAndAddresses(key, servers),
      who,
      data,
      id("protocolId", protocolId),
      randomBytes(32),
    ),
  );
  const length = shared.call(
    calls.make_token,
    Date.now() / 1000,
    optional("validSeconds", validSeconds),
    optional("timeoutSeconds", timeoutSeconds),
  );
  return shared.bytes.slice(0, length);
}

export function checkBinding(
  key: string | undefined,
  addresses: readonly string[],
  address: string,
): void {
  shared
    .give(
      pack(
        ...keyAndAddresses(key, addresses),
        addressText({ address, port: 0 }),
      ),
    )
    .call(calls.check_binding);
}

class Layer {
  constructor(
    protected readonly part: Part,
    private readonly send: Send,
  ) {}

  /** Calls a method, and sends what comes of it. `read` takes the result before that overwrites it. */
  protected run<T>(
    method: Method,
    argument: number,
    pieces: Piece[] = [],
    read?: (length: number) => T,
  ): T | undefined {
    const result = this.part.invoke(method, argument, pack(...pieces));
    const taken = result === NONE ? undefined : read?.(result);
    for (let length; (length = this.part.invoke("Outgoing")) !== NONE;) {
      const [end, port] = shared.numbers;
      this.send(shared.takePacket(length), {
        address: decoder.decode(shared.bytes.subarray(length, end)),
        port,
      });
    }
    return taken;
  }
}

export interface PeerOptions {
  insecure?: boolean;
  key?: string;
  addresses: readonly string[];
  protocolId?: TokenOptions["protocolId"];
  players: number;
  packetLimit: number;
}

/** What a packet meant for its peer. */
export interface Arrival {
  peer: number;
  isNew: boolean;
  /** A peer with the same client id as this new one, whose session has fallen silent, or `NONE`. */
  former: number;
  hasLeft: boolean;
  /** Whether the peer is kept while it has no seat. */
  mayWait: boolean;
  payload?: Uint8Array;
  /** What a new peer's token said. */
  token?: { clientId: bigint; userData: Uint8Array };
}

/** A server socket's peers, as the core tells them apart. */
export class Peers extends Layer {
  constructor(
    { insecure, key, addresses, protocolId, players, packetLimit }: PeerOptions,
    send: Send,
  ) {
    const secrets = [
      ...keyAndAddresses(key, insecure ? [] : addresses),
      id("protocolId", protocolId),
      randomBytes(32),
    ];
    super(
      new Part(
        "Peers",
        pack(Number(!insecure), players, packetLimit, ...secrets),
      ),
      send,
    );
  }

  receive(packet: Uint8Array, from: Address): Arrival | undefined {
    return this.run(
      "Receive",
      performance.now(),
      [packet, addressText(from), Date.now() / 1000],
      (length) => {
        const [isNew, hasPayload, hasLeft, mayWait, peer, former] =
          shared.numbers;
        const bytes = shared.takePacket(length);
        const arrival: Arrival = {
          peer,
          isNew: isNew !== 0,
          former,
          hasLeft: hasLeft !== 0,
          mayWait: mayWait !== 0,
        };
        if (hasPayload) arrival.payload = bytes;
        else if (isNew)
          arrival.token = {
            clientId: new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(
              0,
              true,
            ),
            userData: bytes.slice(8),
          };
        return arrival;
      },
    );
  }

  sendTo(peer: number, payload: Uint8Array): void {
    this.run("Send", performance.now(), [peer, payload]);
  }

  /** Has a new peer's session carry on its former, under that one's number. */
  resume(former: number, peer: number): void {
    this.run("Resume", former, [peer]);
  }

  excuse(peer: number): void {
    this.run("Excuse", performance.now(), [peer]);
  }

  update(): void {
    this.run("Update", performance.now());
    flushLogs(shared);
  }

  remove(peer: number): void {
    this.run("Close", peer);
  }

  drops(): SecureDrops | undefined {
    const length = this.part.invoke("Stats");
    return length === NONE ? undefined : shared.object(length);
  }
}

export class SecureClient extends Layer {
  constructor(token: Uint8Array | ArrayBuffer, send: Send) {
    super(
      new Part(
        "SecureClient",
        pack(asBytes(token), performance.now(), randomBytes(32)),
      ),
      send,
    );
  }

  receive(packet: Uint8Array, from: Address): Uint8Array | undefined {
    return this.run(
      "Receive",
      performance.now(),
      [packet, addressText(from)],
      (length) => shared.takePacket(length),
    );
  }

  sendPayload(payload: Uint8Array): void {
    this.run("Send", performance.now(), [payload]);
  }

  update(): void {
    this.run("Update", performance.now());
  }

  close(): void {
    this.run("Close", 0);
  }

  /** Throws the cause if the handshake has failed. */
  status(): "connecting" | "connected" | "ended" {
    return (["connecting", "connected", "ended"] as const)[
      this.part.invoke("Status")
    ];
  }
}
