/** Follow a pressed pointer until it lets go, wherever it moves. Distances are from where it was pressed. */
export function drag(
  press: PointerEvent,
  onMove: (dx: number, dy: number, event: PointerEvent) => void,
  onEnd?: () => void,
): void {
  const element = press.currentTarget as HTMLElement;
  const listening = new AbortController();
  const { signal } = listening;
  const end = (): void => {
    listening.abort();
    onEnd?.();
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener(
    'pointermove',
    (event) => onMove(event.clientX - press.clientX, event.clientY - press.clientY, event),
    { signal },
  );
  element.addEventListener('pointerup', end, { signal });
  element.addEventListener('pointercancel', end, { signal });
}
