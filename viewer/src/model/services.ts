/** The names of services. A port says little of the process behind it, and may see several in turn. */
import type { Run } from './types';

/** The service that a run at a port was of. */
export function serviceOf({ source, firmware }: Run): string | undefined {
  if (!/^(tcp|tracy):/.test(source)) return undefined;
  return /^(.+?)(?: \(pid|, process) \d+ on /s.exec(firmware)?.[1];
}

/** A source with each of its services once. The latest is last, as a long heading is cut at its start. */
export function headingOf(source: string, services: (string | undefined)[]): string {
  const names = services.filter((name, at) => name && services.lastIndexOf(name) === at);
  return names.length > 0 ? `${source} · ${names.join(', ')}` : source;
}
