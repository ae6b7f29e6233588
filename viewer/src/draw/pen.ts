import { clamp, lengthOf, type Range } from '../model/range';
import type { Palette } from './palette';

/** Far enough outside the canvas to hide an edge, and near enough for its single-precision coordinates. */
const OVERHANG = 16;
const HATCH_PITCH = 7;

type Style = string | CanvasPattern | CanvasGradient;

/** A #rrggbb colour as a pixel of `strip`, whose top byte is left for the opacity. */
export function packed(colour: string): number {
  const rgb = parseInt(colour.slice(1), 16);
  return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
}

const scratch = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });

/** Draws in CSS pixels, with edges on device pixels. */
export class Pen {
  readonly pixelsPerNs: number;
  /** One device pixel, or as many as make a line look one CSS pixel wide. */
  readonly hair: number;
  private style: Style | undefined;
  private alpha: number | undefined;
  private weight: number | undefined;

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly palette: Palette,
    readonly view: Range,
    readonly width: number,
    readonly height: number,
    readonly scale: number,
  ) {
    this.pixelsPerNs = width / lengthOf(view);
    this.hair = Math.max(1, Math.floor(scale)) / scale;
  }

  /** Setting a style costs more than filling a column with it, so it is set only when it changes. */
  private use(style: Style, alpha: number): void {
    if (style !== this.style) this.context.fillStyle = this.style = style;
    if (alpha !== this.alpha) this.context.globalAlpha = this.alpha = alpha;
  }

  /** Draw from now on as if the canvas began `y` lower. */
  shift(y: number): void {
    this.context.setTransform(this.scale, 0, 0, this.scale, 0, Math.round(y * this.scale));
  }

  x(time: number): number {
    return clamp((time - this.view.start) * this.pixelsPerNs, -OVERHANG, this.width + OVERHANG);
  }

  /** The columns of CSS pixels that a range covers on the canvas. */
  columns({ start, end }: Range): { first: number; count: number } {
    const first = Math.max(0, Math.floor(this.x(start)));
    return { first, count: Math.max(0, Math.ceil(Math.min(this.width, this.x(end) + 1)) - first) };
  }

  snap(pixels: number): number {
    return Math.round(pixels * this.scale) / this.scale;
  }

  fill(style: Style, x: number, y: number, width: number, height: number, alpha = 1): void {
    const [left, top] = [this.snap(x), this.snap(y)];
    this.use(style, alpha);
    this.context.fillRect(left, top, this.snap(x + width) - left, this.snap(y + height) - top);
  }

  /** A column for each pixel, from `x` on. One stretched image costs far less than a thousand rectangles. */
  strip(pixels: Uint32Array<ArrayBuffer>, x: number, y: number, height: number): void {
    const count = pixels.length;
    if (!scratch || count === 0) return;
    if (scratch.canvas.width < count) scratch.canvas.width = count;
    scratch.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), count), 0, 0);
    const [left, top] = [this.snap(x), this.snap(y)];
    this.context.globalAlpha = this.alpha = 1;
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(
      scratch.canvas,
      0,
      0,
      count,
      1,
      left,
      top,
      this.snap(x + count) - left,
      this.snap(y + height) - top,
    );
  }

  box(style: string, x: number, y: number, width: number, height: number, radius: number): void {
    const [left, top] = [this.snap(x), this.snap(y)];
    this.use(style, 1);
    this.context.beginPath();
    this.context.roundRect(left, top, this.snap(x + width) - left, this.snap(y + height) - top, radius);
    this.context.fill();
  }

  outline(style: string, x: number, y: number, width: number, height: number, thickness: number): void {
    const line = this.snap(thickness);
    const [left, top] = [this.snap(x) - line / 2, this.snap(y) - line / 2];
    this.use(style, 1);
    this.context.strokeStyle = style;
    this.context.lineWidth = line;
    this.context.beginPath();
    this.context.roundRect(left, top, this.snap(width) + line, this.snap(height) + line, 3);
    this.context.stroke();
  }

  line(style: string, from: [number, number], to: [number, number], thickness: number): void {
    this.use(style, 1);
    this.context.strokeStyle = style;
    this.context.lineWidth = thickness;
    this.context.beginPath();
    this.context.moveTo(...from);
    this.context.lineTo(...to);
    this.context.stroke();
  }

  polygon(style: string, ...points: [number, number][]): void {
    this.use(style, 1);
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.fill();
  }

  hatch(colour: string, x: number, y: number, width: number, height: number, alpha: number): void {
    const pattern = this.context.createPattern(hatchTile(colour, this.scale), 'repeat');
    pattern?.setTransform(new DOMMatrix().scale(1 / this.scale));
    this.fill(pattern ?? colour, x, y, width, height, alpha);
  }

  font(weight: number): void {
    if (weight === this.weight) return;
    this.weight = weight;
    this.context.font = `${weight} 11px ${this.palette.font}`;
  }

  measure(text: string): number {
    return this.context.measureText(text).width;
  }

  /** Write as much of a text as fits in `room`, with its middle at `y`. Returns the width that it took. */
  text(style: string, text: string, x: number, y: number, room = Infinity, alpha = 1): number {
    // No letter is narrower than two pixels, so a huge text costs no more than a long one.
    let letters = Array.from(text.slice(0, Math.ceil(Math.max(0, Math.min(room, this.width)) / 2) + 2));
    let shown = letters.join('');
    let width = this.measure(shown);
    while (width > room) {
      letters = letters.slice(0, Math.floor(((letters.length - 1) * Math.max(0, room)) / width));
      if (letters.length < 2) return 0;
      shown = `${letters.join('')}…`;
      width = this.measure(shown);
    }
    this.use(style, alpha);
    this.context.fillText(shown, this.snap(x), this.snap(y + 4));
    return width;
  }
}

const tiles = new Map<string, HTMLCanvasElement>();

function hatchTile(colour: string, scale: number): HTMLCanvasElement {
  const key = `${colour} ${scale}`;
  const known = tiles.get(key);
  if (known) return known;
  const tile = document.createElement('canvas');
  const size = (tile.width = tile.height = Math.round(HATCH_PITCH * scale));
  const context = tile.getContext('2d');
  if (context) {
    context.strokeStyle = colour;
    context.lineWidth = 1.4 * scale;
    for (const shift of [0, size, 2 * size]) {
      context.moveTo(shift + size, -size);
      context.lineTo(shift - 2 * size, 2 * size);
    }
    context.stroke();
  }
  tiles.set(key, tile);
  return tile;
}
