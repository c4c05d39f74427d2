// `foretick/webrtc` in Node: a server's datagrams for browsers, on `node-datachannel`.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIP, isIPv6 } from "node:net";
import type * as Rtc from "node-datachannel";

import {
  CHANNEL,
  PROBE_BYTES,
  refuseOptions,
  withoutCandidates,
  type PathHooks,
  type ServerDatagrams,
  type ServerPath,
} from "../transports/datagrams.js";

export type { ServerDatagrams } from "../transports/datagrams.js";
export * from "./webrtc-client.js";

export interface WebRtcServerOptions {
  /** The UDP port that all players share. The default, 0, takes any free port. */
  port?: number;
  /** The default is loopback; `0.0.0.0` is everywhere. */
  host?: string;
  /** Where players reach that port, as `203.0.113.5:7778`, if that is not an address of this machine. */
  addresses?: readonly string[];
}

/** An offer for one data channel has some 500 characters. */
const LONGEST_OFFER = 3000;
const OFFER_EVERY = 1000;
/** It holds what is in flight, and what SCTP holds back. The engine's congestion control keeps the latter short. */
const SCTP_BUFFER = 65_536;
const LONGEST_PACKET = 16_384;
/** The library leaves 124 bytes for headers. With this, a packet of 1,200 bytes is one datagram. */
const MTU = 1324;

class Answerer implements ServerPath {
  readonly #hooks: PathHooks;
  readonly #connect: () => Rtc.PeerConnection;
  readonly #candidates: string;
  #peer: Rtc.PeerConnection | undefined;
  #channel: Rtc.DataChannel | undefined;
  #offeredAt = -Infinity;
  /** Whether the client's last packet came as a datagram. */
  #isInUse = false;

  constructor(
    hooks: PathHooks,
    connect: () => Rtc.PeerConnection,
    candidates: string,
  ) {
    [this.#hooks, this.#connect, this.#candidates] = [
      hooks,
      connect,
      candidates,
    ];
  }

  send(packet: Uint8Array): boolean {
    return this.#isInUse && this.#put(packet);
  }

  yield(): void {
    this.#isInUse = false;
  }

  hear(signal: string): void {
    const [, number, sdp] =
      (signal.length <= LONGEST_OFFER && /^(\d+) (.*)$/s.exec(signal)) || [];
    if (
      sdp?.match(/^m=\w+/gm)?.join() !== "m=application" ||
      performance.now() - this.#offeredAt < OFFER_EVERY
    )
      return;
    this.#offeredAt = performance.now();
    this.close();
    try {
      this.#answer(number, withoutCandidates(sdp));
    } catch {
      // A bad offer gets no answer, and its player stays on the socket.
      this.close();
    }
  }

  close(): void {
    this.#channel?.close();
    this.#peer?.close();
    this.#peer = this.#channel = undefined;
    this.#isInUse = false;
  }

  #answer(number: string, offer: string): void {
    const peer = (this.#peer = this.#connect());
    peer.onDataChannel((uninvited) => uninvited.close());
    peer.onGatheringStateChange((state) => {
      const sdp =
        state === "complete" &&
        peer === this.#peer &&
        peer.localDescription()?.sdp;
      if (sdp)
        this.#hooks.signal(
          `${number} ${this.#candidates ? withoutCandidates(sdp) + this.#candidates : sdp}`,
        );
    });
    peer.setRemoteDescription(offer, "offer");
    this.#channel = peer.createDataChannel("", { ...CHANNEL, unordered: true });
    // The library lets go of its callbacks, and so lets Node exit, only after it has called these.
    peer.onStateChange(() => {});
    this.#channel.onClosed(() => {});
    this.#channel.onMessage((data) => {
      if (typeof data === "string" || peer !== this.#peer) return;
      if (data.byteLength === PROBE_BYTES)
        return void this.#put(new Uint8Array(PROBE_BYTES));
      this.#isInUse = true;
      this.#hooks.receive(data);
    });
  }

  /** Drops the packet while SCTP holds any back, which the congestion control takes for loss. Returns false if the channel is gone. */
  #put(packet: Uint8Array): boolean {
    try {
      if (this.#channel?.bufferedAmount() === 0)
        this.#channel.sendMessageBinary(packet);
      return this.#channel !== undefined;
    } catch {
      return false;
    }
  }
}

function candidate(address: string, nth: number): string {
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(address) ?? [];
  if (!isIP(host) || !(Number(port) >= 1 && Number(port) <= 65_535))
    throw new TypeError(
      `an address must be a numeric one with a port, as 203.0.113.5:7778, not '${address}'`,
    );
  return `a=candidate:${nth + 1} 1 UDP ${2_122_317_823 - 256 * nth} ${host} ${port} typ host\r\n`;
}

/** The library cannot take any free port, nor say why a port is refused. */
async function usablePort(wanted: number, host: string): Promise<number> {
  const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
  try {
    await once(socket.bind(wanted, host), "listening");
    return socket.address().port;
  } finally {
    await new Promise<void>((closed) => socket.close(closed));
  }
}

/** Give it to `listenWebSocket` or `hostMatch` as `datagrams`. One serves any number of matches. */
export async function webRtcServer(
  options: WebRtcServerOptions = {},
): Promise<ServerDatagrams> {
  const {
    port: wanted = 0,
    host = "127.0.0.1",
    addresses = [],
    ...unknown
  } = options;
  refuseOptions("webRtcServer", unknown);
  const candidates = addresses.map(candidate).join("");
  const rtc = await import("node-datachannel").catch((cause) => {
    throw new Error(
      "webRtcServer needs another package: npm install node-datachannel",
      { cause },
    );
  });
  const port = await usablePort(wanted, host);
  rtc.setSctpSettings({ sendBufferSize: SCTP_BUFFER });
  // Bound to an address, it would offer just that one.
  const isEverywhere = host === "0.0.0.0" || host === "::";
  const listener = isEverywhere
    ? new rtc.IceUdpMuxListener(port)
    : new rtc.IceUdpMuxListener(port, host);
  const config: Rtc.RtcConfig = {
    iceServers: [],
    ...(isEverywhere ? {} : { bindAddress: host }),
    enableIceUdpMux: true,
    portRangeBegin: port,
    portRangeEnd: port,
    maxMessageSize: LONGEST_PACKET,
    mtu: MTU,
  };
  return {
    port,
    close: () => listener.stop(),
    open: (hooks) =>
      new Answerer(hooks, () => new rtc.PeerConnection("", config), candidates),
  };
}
