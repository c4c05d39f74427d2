// What a socket needs of a way to send datagrams beside it. `foretick/webrtc` is one.

/** One player's datagrams. */
export interface Path {
  /** Returns false if the packet has to go over the socket. */
  send(packet: Uint8Array<ArrayBuffer>): boolean;
  /** Takes what the other end has signalled. */
  hear(signal: string): void;
  close(): void;
}

/** How a path talks to its other end before it is open, and where its packets go. */
export interface PathHooks {
  signal(text: string): void;
  receive(packet: Uint8Array | ArrayBuffer): void;
}

export interface ServerPath extends Path {
  /** Says that a packet came over the socket, so that the answers go that way too. */
  yield(): void;
}

export interface ClientPath extends Path {
  /** Called in each frame for which the socket is open. */
  poll(): void;
}

/** From `webRtcServer`. */
export interface ServerDatagrams {
  /** The UDP port that all players share. */
  readonly port: number;
  /** Frees the port, once the players who use it have gone. */
  close(): void;
  /** @internal */
  open(hooks: PathHooks): ServerPath;
}

/** From `webRtcClient`. It serves one client. */
export interface ClientDatagrams {
  /** Whether packets travel as datagrams just now, and not over the socket. */
  readonly isInUse: boolean;
  /** While this is false they stay on the socket. */
  isEnabled: boolean;
  /** @internal */
  open(hooks: PathHooks): ClientPath;
}

/** Both ends make the channel, so that neither waits for the other to announce it. */
export const CHANNEL = { negotiated: true, id: 0, maxRetransmits: 0 } as const;

/** No packet is so short. The server echoes it, so that the client knows that both directions work. */
export const PROBE_BYTES = 1;

/** The server finds a client by the checks that come from it, and is never told an address to send to. */
export const withoutCandidates = (sdp: string): string =>
  sdp.replaceAll(/^a=(candidate|end-of-candidates).*(\r?\n)?/gm, "");

export function refuseOptions(owner: string, unknown: object): void {
  for (const name of Object.keys(unknown))
    throw new TypeError(`${owner} has no option '${name}'`);
}
