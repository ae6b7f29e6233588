interface Handlers {
  tabIndex?: number;
  onClick?: () => void;
  onKeyDown?: (event: KeyboardEvent) => void;
}

/** For an element that acts when it is clicked and cannot be a button, such as a table's row: Enter acts too. */
export const pressable = (act: (() => void) | undefined): Handlers =>
  act
    ? {
        tabIndex: 0,
        onClick: act,
        onKeyDown: (event) => {
          if (event.key === 'Enter' && event.target === event.currentTarget) act();
        },
      }
    : {};
