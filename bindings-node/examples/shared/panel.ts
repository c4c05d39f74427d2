// The connection, and what is beside the game: the status line, the link's sliders and the graph.
import * as ft from 'foretick';

export const control = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;

export class Panel<D extends ft.Definition> {
  readonly #client: ft.Client<D>;
  readonly #transport: ft.SocketTransport;
  readonly #graph: ft.NetGraph;

  /** `apply` reads the page's own controls. */
  constructor(client: ft.Client<D>, apply: () => void) {
    this.#client = client;
    this.#transport = ft.connectWebSocket(client, `${location.origin.replace('http', 'ws')}/match`);
    this.#graph = new ft.NetGraph(client);
    document.querySelector('aside')?.append(this.#graph.element);
    const applyAll = (): void => {
      const [rtt, jitter, loss] = ['rtt', 'jitter', 'loss'].map((id) => {
        control(id).nextElementSibling!.textContent = `${control(id).value}${id === 'loss' ? '%' : ' ms'}`;
        return control(id).valueAsNumber;
      });
      this.#transport.setLink({ rtt, jitter, loss: loss / 100 });
      apply();
    };
    addEventListener('input', applyAll);
    applyAll();
  }

  /** Runs the client's frame. `playing` is what the status line says while it is in the match. */
  update(input: Parameters<ft.Client<D>['update']>[0], playing: () => string): void {
    const client = this.#client;
    try {
      client.update(input);
    } catch (error) {
      // The status line says why.
      if (!(error instanceof ft.RefusedError)) throw error;
    }
    this.#graph.update();
    const statuses = { connected: playing(), connecting: 'connecting…', disconnected: `disconnected: ${client.disconnectReason}` };
    document.getElementById('status')!.textContent = statuses[client.status];
  }
}
