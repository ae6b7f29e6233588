/** Numbers as people read them. */

const UNITS = [
  { name: 's', digits: 9 },
  { name: 'ms', digits: 6 },
  { name: 'µs', digits: 3 },
  { name: 'ns', digits: 0 },
] as const;
type Unit = (typeof UNITS)[number];

const unitFor = (ns: number): Unit => UNITS.find((unit) => Math.abs(ns) >= 10 ** unit.digits) ?? UNITS[3];

/** Digits are moved, not divided, so that no nanosecond is lost to rounding. */
function inUnit(ns: number, unit: Unit, decimals: number): string {
  const digits = String(Math.abs(Math.round(ns))).padStart(unit.digits + 1, '0');
  const point = digits.length - unit.digits;
  const fraction = digits.slice(point, point + decimals).replace(/\d{3}(?=\d)/g, '$& ');
  return `${ns < 0 ? '−' : ''}${digits.slice(0, point)}${fraction && '.'}${fraction} ${unit.name}`;
}

/** Three significant digits. */
export function duration(ns: number): string {
  const rounded = Math.abs(ns) < 1e12 ? Number(ns.toPrecision(3)) : ns;
  const unit = unitFor(rounded);
  const whole = String(Math.trunc(Math.abs(rounded) / 10 ** unit.digits));
  return inUnit(rounded, unit, Math.max(0, 3 - whole.length));
}

/** Every nanosecond, without trailing zeros. */
export function exact(ns: number): string {
  const unit = unitFor(ns);
  const zeros = /0*$/.exec(String(Math.round(ns)))?.[0].length ?? 0;
  return inUnit(ns, unit, Math.max(0, unit.digits - zeros));
}

/** Seconds to the nanosecond, to line up in a column. */
export const timestamp = (ns: number): string => inUnit(ns, UNITS[0], 9);

/** A mark of a ruler whose marks are `step` apart and reach `reach`. */
export function rulerMark(ns: number, step: number, reach: number): string {
  const unit = unitFor(reach);
  return inUnit(ns, unit, Math.max(0, unit.digits + 1 - String(step).length));
}

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const count = (value: number): string => whole.format(value);
export const roughly = (value: number): string => short.format(Math.round(value));
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (part: number): string => `${(100 * part).toFixed(part < 0.1 ? 1 : 0)}%`;

/** A counter's value. A float's digits past the seventh are noise. */
export const quantity = (value: number, digits = 7): string =>
  Number.isSafeInteger(value) ? count(value) : String(Number(value.toPrecision(digits)));

export function scaled(value: number, unit: string): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${Number((value / 1000 ** power).toPrecision(4))} ${'kMGT'[power - 1] ?? ''}${unit}`;
}

export const place = (site: { file: string; line: number }): string =>
  site.file && site.line > 0 ? `${site.file}:${site.line}` : site.file;

export const shortPlace = (site: { file: string; line: number }): string =>
  place(site).replace(/^.*[/\\]/s, '');

export const bytes = (value: number): string => `${count(value)} B`;
