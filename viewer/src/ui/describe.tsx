/** Things on the timeline in words, for the tooltip and the details alike. */
import type { ComponentChildren } from 'preact';
import { count, duration, exact, percent, place, plural, quantity, scaled } from '../model/format';
import { causeOf, type MarkItem } from '../model/items';
import type { MarkContent } from '../model/marks';
import type { Hit } from '../model/pick';
import { lengthOf } from '../model/range';
import { functionTint, type Tint } from '../model/tint';
import type { Argument, Instant, Level, Message, SpanState } from '../model/types';
import type { Fact } from './Facts';
import { Swatch } from './Icon';

export interface Description {
  title: ComponentChildren;
  note?: ComponentChildren;
  facts: Fact[];
}

export const STATE_NOTES: Record<SpanState, string> = {
  complete: '',
  incomplete: 'Incomplete: its end was not recorded, so it is left out of the statistics.',
  open: 'Still open: it has not ended yet.',
};

export const lengthName = (state: SpanState): string => (state === 'complete' ? 'Duration' : 'At least');

export const levelBadge = (level: Level): ComponentChildren => <span class={`level ${level}`}>{level}</span>;

export const spanTitle = (tint: Tint, name: string): ComponentChildren => (
  <>
    <Swatch id={tint} />
    {name}
  </>
);

export function describeMessage(message: Message): Description {
  return {
    title: <>{levelBadge(message.level)} Message</>,
    note: <span class="message-text">{message.text}</span>,
    facts: [
      ['Time', exact(message.time_ns)],
      ['Track', message.track_name],
      ['Source', place(message)],
    ],
  };
}

export const argumentFacts = (args: Argument[], suffix = ''): Fact[] =>
  args.map(({ name, text }) => [name + suffix, <code>{text}</code>]);

export const describeInstant = (instant: Instant): Description => ({
  title: instant.name,
  facts: [['Time', exact(instant.time_ns)], ['Track', instant.track_name], ...argumentFacts(instant.args)],
});

/** The first instant or message stands for a mark, once it is known. */
function describeMark(item: MarkItem, mark: MarkContent): Description {
  const [instant, message] = [mark.instants.value[0], mark.message.value];
  const first = message ? describeMessage(message) : instant && describeInstant(instant);
  const { title, note, facts } = first ?? { title: '…', facts: [] };
  const others = item.count - 1;
  return { title, note, facts: [...facts, ['Also here', others > 0 && plural(others, 'more event')]] };
}

export function describeHit(hit: Hit, mark: MarkContent): Description {
  const start: Fact = ['Start', exact(hit.item.start)];
  const length = lengthOf(hit.item);
  switch (hit.kind) {
    case 'span': {
      const { item } = hit;
      const title = spanTitle(hit.tint, hit.name);
      if (item.count === 1) {
        return {
          title,
          note: STATE_NOTES[item.state],
          facts: [[lengthName(item.state), exact(item.longest)], start],
        };
      }
      return {
        title,
        note: `The longest of ${plural(item.count, 'span')} here. Double-click to zoom to it.`,
        facts: [
          [lengthName(item.state), exact(item.longest)],
          ['Start', exact(item.longestStart)],
          ['Busy', `${percent(item.busy / Math.max(1, length))} of ${duration(length)}`],
        ],
      };
    }
    case 'sample': {
      const { item } = hit;
      const merged = item.count > 1;
      return {
        title: hit.row.lane.name,
        facts: [
          [merged ? 'Last value' : 'Value', quantity(item.last)],
          ['Range', merged && `${quantity(item.min)} to ${quantity(item.max)}`],
          ['Samples', merged && count(item.count)],
          ['Set at', exact(item.end)],
        ],
      };
    }
    case 'mark':
      return describeMark(hit.item, mark);
    case 'profile': {
      const { item } = hit;
      if (item.count === 0) return { title: 'Samples', note: 'Too many to draw here. Zoom in.', facts: [] };
      return {
        title: spanTitle(functionTint(hit.name), hit.name),
        note:
          item.count > 1
            ? `The commonest place of ${plural(item.count, 'sample')} here.`
            : 'A sample of the program counter.',
        facts: [['Time', exact(item.start)]],
      };
    }
    case 'gap': {
      const { item } = hit;
      const cause = causeOf(item);
      return {
        title:
          item.count > 1 ? `${count(item.count)} gaps, the first: ${cause.title}` : `Gap: ${cause.title}`,
        note: cause.why,
        facts: [
          ['Lost', item.lost > 0 ? plural(item.lost, 'event') : 'not known'],
          start,
          ['Duration', exact(length)],
          ['Input byte', count(item.offset)],
        ],
      };
    }
    case 'run': {
      const { run, lane } = hit.row;
      return {
        title: `Run ${lane.members.findIndex((member) => member.run === run) + 1} of ${run.source}`,
        facts: [
          ['Firmware', run.firmware],
          ['Clock', scaled(run.clock_hz, 'Hz')],
          start,
          ['Duration', exact(length)],
          ['Events', count(run.events)],
          ['Lost', count(run.lost)],
        ],
      };
    }
  }
}
