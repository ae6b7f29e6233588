export type Params = Record<string, string | number | undefined>;

/** The server takes 16 KiB of address and headers. */
const MAX_ADDRESS_LENGTH = 15_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Speaks to the server as one viewer, which holds one snapshot of the trace there. */
export class Client {
  /** All times in the viewer count from here, so that doubles hold them exactly. */
  originNs: string | undefined;
  /** Called when the server no longer holds this viewer's snapshot. */
  onForgotten: () => void = () => undefined;

  private readonly viewer = crypto.getRandomValues(new Uint32Array(3)).join('-');
  private readonly token = new URLSearchParams(location.search).get('token') ?? undefined;
  /** Of a file that was opened from the page. */
  readonly trace = new URLSearchParams(location.search).get('trace') ?? undefined;
  private serial = 0;

  address(route: string, params: Params): string {
    const { viewer, token, trace } = this;
    const all: Params = { trace, ...params, viewer, token, serial: ++this.serial, origin_ns: this.originNs };
    const query = Object.entries(all).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    return `api/${route}?${query.join('&')}`;
  }

  /** A request cancels the earlier ones that gave the same `slot` parameter. */
  async send(route: string, params: Params, init: RequestInit): Promise<Response> {
    const address = this.address(route, params);
    // The browser encodes more than encodeURIComponent does, such as apostrophes.
    if (new URL(address, location.href).search.length > MAX_ADDRESS_LENGTH) {
      throw new Refusal(414, 'That is too long to send from here: give it on the command line.');
    }
    const response = await fetch(address, init);
    if (!response.ok) {
      if (response.status === 410) this.onForgotten();
      throw new Refusal(response.status, ((await response.json()) as { error: string }).error);
    }
    return response;
  }

  async json<T>(route: string, params: Params, init: RequestInit = {}): Promise<T> {
    return (await (await this.send(route, params, init)).json()) as T;
  }

  leave(): void {
    this.send('leave', {}, { method: 'POST', keepalive: true }).catch(() => undefined);
  }
}

/** What to tell the user about a failed request. The loss of the server is told elsewhere, once. */
export function complaint(error: unknown): string | null {
  return error instanceof Refusal && ![409, 410, 503].includes(error.status) ? error.message : null;
}
