// A browser's datagrams: an unordered WebRTC data channel that never sends anything twice.
import {
  CHANNEL,
  PROBE_BYTES,
  refuseOptions,
  withoutCandidates,
  type ClientDatagrams,
  type ClientPath,
  type PathHooks,
} from "../transports/datagrams.js";

export type { ClientDatagrams } from "../transports/datagrams.js";

export interface WebRtcClientOptions {
  /** TURN servers, for players whose networks block UDP. By default none is asked, nor any STUN server. */
  iceServers?: {
    urls: string | string[];
    username?: string;
    credential?: string;
  }[];
}

const MAX_HELD = 4096;
const PROBE_EVERY = 200;
/** With no echo for so long, packets go over the socket. */
const QUIET = 1000;
/** A channel that does not answer is replaced after so long, which doubles each time. */
const [FIRST_RETRY, LAST_RETRY] = [5000, 60_000];
/** Proxies close a socket that is idle for a minute. */
const KEEP_SOCKET_EVERY = 20_000;

class Attempts implements ClientPath {
  readonly #hooks: PathHooks;
  readonly #options: RTCConfiguration;
  readonly #wanted: { isEnabled: boolean };
  #peer: RTCPeerConnection | undefined;
  #channel: RTCDataChannel | undefined;
  /** Numbers the offers, so that a late answer is not taken for that to a newer one. */
  #offers = 0;
  #patience = FIRST_RETRY;
  #retryAt = 0;
  #echoedAt = -Infinity;
  #probedAt = 0;
  #signalledAt = 0;

  constructor(
    hooks: PathHooks,
    options: RTCConfiguration,
    wanted: { isEnabled: boolean },
  ) {
    [this.#hooks, this.#options, this.#wanted] = [hooks, options, wanted];
  }

  get isInUse(): boolean {
    return (
      this.#wanted.isEnabled &&
      this.#channel?.readyState === "open" &&
      performance.now() - this.#echoedAt < QUIET
    );
  }

  send(packet: Uint8Array<ArrayBuffer>): boolean {
    if (!this.isInUse) return false;
    this.#put(packet);
    return true;
  }

  poll(): void {
    // A worker has no WebRTC.
    if (!this.#wanted.isEnabled || typeof RTCPeerConnection === "undefined")
      return;
    const now = performance.now();
    // After a pause, such as a hidden tab's, the channel first gets a chance to answer.
    if (this.#peer && now - this.#probedAt > QUIET)
      this.#retryAt = Math.max(this.#retryAt, now + FIRST_RETRY);
    if (now >= this.#retryAt) {
      this.#retryAt = now + this.#patience;
      this.#patience = Math.min(2 * this.#patience, LAST_RETRY);
      this.#offer();
    }
    if (now - this.#probedAt >= PROBE_EVERY) {
      this.#probedAt = now;
      this.#put(new Uint8Array(PROBE_BYTES));
    }
    if (now - this.#signalledAt >= KEEP_SOCKET_EVERY) this.#signal("");
  }

  hear(signal: string): void {
    const prefix = `${this.#offers} `;
    // An answer that does not work is as none: the next try follows.
    if (signal.startsWith(prefix))
      this.#peer
        ?.setRemoteDescription({
          type: "answer",
          sdp: signal.slice(prefix.length),
        })
        .catch(() => {});
  }

  close(): void {
    this.#channel?.close();
    this.#peer?.close();
    this.#peer = this.#channel = undefined;
  }

  #offer(): void {
    this.close();
    const peer = (this.#peer = new RTCPeerConnection(this.#options));
    const channel = (this.#channel = peer.createDataChannel("", {
      ...CHANNEL,
      ordered: false,
    }));
    channel.binaryType = "arraybuffer";
    channel.addEventListener("message", ({ data }) => {
      if (typeof data === "string" || peer !== this.#peer) return;
      if (data.byteLength !== PROBE_BYTES) return this.#hooks.receive(data);
      this.#echoedAt = performance.now();
      this.#retryAt = this.#echoedAt + (this.#patience = FIRST_RETRY);
    });
    const number = ++this.#offers;
    peer
      .createOffer()
      .then(async (offer) => {
        await peer.setLocalDescription(offer);
        if (peer === this.#peer)
          this.#signal(`${number} ${withoutCandidates(offer.sdp!)}`);
      })
      .catch(() => {});
  }

  #signal(text: string): void {
    this.#signalledAt = performance.now();
    this.#hooks.signal(text);
  }

  /** A browser would queue without end what SCTP holds back. A packet that is dropped tells the congestion control. */
  #put(packet: Uint8Array<ArrayBuffer>): void {
    try {
      if (
        this.#channel?.readyState === "open" &&
        this.#channel.bufferedAmount < MAX_HELD
      )
        this.#channel.send(packet);
    } catch {
      // The channel has just closed, so the packet is lost like any other.
    }
  }
}

/** Give it to `connectWebSocket` or `joinMatch` as `datagrams`. */
export function webRtcClient(
  options: WebRtcClientOptions = {},
): ClientDatagrams {
  const { iceServers = [], ...unknown } = options;
  refuseOptions("webRtcClient", unknown);
  let path: Attempts | undefined;
  return {
    isEnabled: true,
    get isInUse() {
      return path?.isInUse ?? false;
    },
    open(hooks) {
      return (path = new Attempts(hooks, { iceServers }, this));
    },
  };
}
