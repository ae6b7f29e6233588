import type { Level, Link, Status } from './types';

/** The state of a live source's recorder. */
export interface Control {
  source: string;
  /** The name of the Linux service that is at the port now. */
  service?: string;
  /** Why that service will not record for this host. */
  refusal?: string;
  listens: boolean;
  pending?: boolean;
  recording: boolean;
  level: Level;
  categories: { number: number; name: string; enabled: boolean }[];
}

export function controlsOf(status: Status | null): Control[] {
  const links: (Link & { control?: Control | null })[] = status?.growing ? status.links : [];
  return links.flatMap((link) => link.control ?? []);
}
