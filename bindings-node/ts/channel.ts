// What a client's transports share: an optional simulated link, and joining again after a break.
import type { Client, Transport } from './client.js';
import { NotAllowedError } from './errors.js';
import type { Definition } from './schema.js';
import type { Link, LinkProfile } from './sim.js';

export interface ConnectOptions {
  /** A simulated bad link in front of the real one, to feel the game as a distant player would. */
  link?: LinkProfile;
  /** Whether to join again after a timeout, a restart of the server or a dropped socket. The default is true. */
  reconnect?: boolean;
}

export interface SocketTransport extends Transport {
  /** Changes the simulated link. */
  setLink(profile: LinkProfile): void;
  close(): void;
}

export interface Wire {
  send(packet: Uint8Array<ArrayBuffer>): void;
  poll?(now: number): void;
  close(): void;
}

let linkClass: typeof Link | undefined;

/** The simulated link is left out of a lean client's download. */
export function useLink(link: typeof Link): void {
  linkClass = link;
}

function bothWays(profile: LinkProfile): Link[] {
  if (!linkClass) throw new NotAllowedError("a simulated link needs 'foretick', not 'foretick/client'");
  return [new linkClass(profile, 1), new linkClass(profile, 2)];
}

/** Sets the client's transport to a wire, which `open` makes and whose packets go to `receive`. */
export function attach<D extends Definition>(
  client: Client<D>,
  { link, reconnect = true }: ConnectOptions,
  open: (receive: (packet: Uint8Array | ArrayBuffer) => void) => Wire,
): SocketTransport {
  let links = link === undefined ? undefined : bothWays(link);
  const wire = open((packet) => (links ? links[1].send(packet) : client.closed || client.receive(packet)));
  const sendDue = (now: number): void => links?.[0].deliver((packet) => wire.send(packet), now);
  const transport: SocketTransport = {
    send(packet) {
      if (links) links[0].send(packet);
      else wire.send(packet);
      sendDue(performance.now());
    },
    poll(now) {
      // The game has had a frame to hear of the break. Nothing is tried while a hidden tab has no frames.
      if (reconnect && /^(timedOut|forgotten|backlog)$/.test(client.disconnectReason ?? '')) client.reconnect();
      wire.poll?.(now);
      sendDue(performance.now());
      links?.[1].deliver((packet, arrival) => client.receive(packet, arrival));
    },
    setLink(profile) {
      links ??= bothWays(profile);
      links.forEach((direction) => direction.setProfile(profile));
    },
    close() {
      sendDue(1e15);
      wire.close();
    },
  };
  return (client.transport = transport);
}
