import { MAX_BACKLOG } from './breaks.js';
import { attach, type ConnectOptions, type SocketTransport } from './channel.js';
import { onlyOptions } from './checks.js';
import type { Client } from './client.js';
import type { Definition } from './schema.js';

const [FIRST_RETRY, LAST_RETRY] = [250, 4000];

let socketClass = (): typeof WebSocket => WebSocket;

/** For Node, which may have no WebSocket of its own. */
export function useWebSocket(load: typeof socketClass): void {
  socketClass = load;
}

/** Connects a client to a server's `listenWebSocket`. It joins with the next updates. */
export function connectWebSocket<D extends Definition>(client: Client<D>, url: string | URL, options: ConnectOptions = {}): SocketTransport {
  onlyOptions('connectWebSocket', options, ['link', 'reconnect']);
  return attach(client, options, (receive) => {
    let retryAt = Infinity;
    let patience = FIRST_RETRY;
    let isDone = false;
    const open = (): WebSocket => {
      const fresh = new (socketClass())(url);
      fresh.binaryType = 'arraybuffer';
      fresh.addEventListener('message', ({ data }) => {
        patience = FIRST_RETRY;
        if (typeof data !== 'string') receive(data);
      });
      // An error is followed by a close, and Node throws one that nobody listens for.
      fresh.addEventListener('error', () => {});
      fresh.addEventListener('close', () => {
        retryAt = performance.now() + patience * (0.5 + Math.random());
        patience = Math.min(2 * patience, LAST_RETRY);
      });
      return fresh;
    };
    let socket = open();
    return {
      send(packet) {
        if (socket.readyState === socket.OPEN && socket.bufferedAmount < MAX_BACKLOG) socket.send(packet);
      },
      // On a new socket the server says that it has forgotten this client, which then joins again.
      poll() {
        if (isDone || options.reconnect === false || client.status === 'disconnected' || performance.now() < retryAt) return;
        retryAt = Infinity;
        socket = open();
      },
      close() {
        isDone = true;
        socket.close();
      },
    };
  });
}
