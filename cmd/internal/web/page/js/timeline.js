// Turns and their steps on one time axis.
import { h } from './dom.js';
import { count, duration, parseExact } from './format.js';
import { code, dot } from './parts.js';

/** With more steps than this, only the turns that were chosen show theirs. */
const MOST_STEPS = 150;

function parse(json) {
  try {
    return parseExact(json);
  } catch {
    return undefined;
  }
}

const pretty = json => (parse(json) ? JSON.stringify(parse(json), null, 2) : json);

export function gist(step) {
  const input = parse(step.input) ?? {};
  const calls = step.calls?.map(c => '→ ' + c.tool_name).join('  ');
  const texts = [step.text, input.command, input.pattern, input.path, input.query, input.key, calls, step.output];
  return texts.find(text => text && typeof text === 'string')?.slice(0, 200);
}

const wordsOf = step => [step.name, step.text, step.input, step.output, ...(step.calls ?? []).map(c => `${c.tool_name} ${c.arguments}`)].filter(Boolean).join('\n').toLowerCase();

const part = (label, text) => text && [h('h4', null, label), code(text)];

/** Returns where a time is on the axis, in percent. Long waits are drawn short, or an hour's wait for an approval would hide all the work. */
function axis(turns, start, now) {
  const work = turns.flatMap(turn => turn.steps).filter(step => step.kind === 'model' || step.kind === 'tool')
    .map(step => [step.start, step.end ?? now]).sort((a, b) => a[0] - b[0]);
  const waits = [];
  let reached = start;
  for (const [from, to] of [...work, [now, now]]) {
    if (from > reached) waits.push([reached, from - reached]);
    reached = Math.max(reached, to);
  }
  const longest = Math.max(1, (now - start - waits.reduce((sum, [, length]) => sum + length, 0)) / 5);
  const long = waits.filter(([, length]) => length > longest);
  const drawn = time => long.reduce((at, [from, length]) => at - Math.min(length, Math.max(0, time - from)) * (1 - longest / length), time - start);
  const total = Math.max(1, drawn(now));
  return time => (100 * drawn(time)) / total;
}

/** view has: chosen and choose(turn, clicked); opened, a set of ids, and toggle(id); showOutput(step); query; prose(text). */
export function timeline({ turns, finish }, view) {
  const start = turns[0].start, now = finish?.end ?? Math.max(Date.now(), turns.at(-1).start, turns.at(-1).steps.at(-1)?.end ?? 0), at = axis(turns, start, now);
  const showAll = turns.reduce((sum, turn) => sum + turn.steps.length, 0) <= MOST_STEPS;

  function timing(item, kind) {
    const took = (item.end ?? now) - item.start;
    return [
      h('span.track', null, h('i', { class: `${kind} ${item.status}`, style: `left:${at(item.start)}%;width:${at(item.end ?? now) - at(item.start)}%` })),
      h('small', null, took > 0 && duration(took)),
    ];
  }

  const line = (step, details) => h('li', { 'data-key': step.id },
    h('button.step', { 'aria-expanded': String(view.opened.has(step.id)), onclick: () => view.toggle(step.id) },
      h('span.what', null, h('i.mark', { class: `${step.kind} ${step.status}` }), h('b', { class: step.status }, step.name),
        step.flag && h('span.tag.forced', null, step.flag), h('span', null, gist(step))),
      step.start && timing(step, step.kind)),
    view.opened.has(step.id) && h('div.details', null, details()));

  const stepLine = step => line(step, () => [
    step.text && (step.isProse ? view.prose(step.text) : h('p', null, step.text)),
    step.calls?.map(c => part(c.tool_name, pretty(c.arguments))),
    part('Arguments', pretty(step.input)), part(step.kind === 'approval' ? 'Shown for approval' : 'Result', step.output),
    step.stored && h('button', { onclick: () => view.showOutput(step) }, 'Show the whole output'),
  ]);

  const promptLine = ({ id, prompt }) => line({ id: `prompt ${id}`, kind: 'note', name: 'prompt', text: `${prompt.shown} of ${count(prompt.facts, 'fact')} shown` },
    () => [part('System', prompt.system), part('User', prompt.user)]);

  const turnItem = (turn, lines) => h('li', { 'data-key': turn.id, class: turn === view.chosen && 'chosen' },
    h('button.step.turn', { onclick: e => view.choose(turn, e.currentTarget) },
      h('span.what', null, dot(turn.failure ? 'failed' : turn.status), h('b', null, turn.agent),
        h('span', null, turn.branch.id === 'main' ? `handoff ${turn.hop}` : `${turn.branch.id} · ${turn.state.task.slice(0, 200)}`)),
      timing(turn, 'whole')),
    lines && h('ol', null, lines));

  const words = view.query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) {
    const found = turns.map(turn => [turn, turn.steps.filter(step => words.every(word => wordsOf(step).includes(word)))]).filter(([, steps]) => steps.length);
    return found.length ? h('ol.timeline', null, found.map(([turn, steps]) => turnItem(turn, steps.map(stepLine)))) : h('p.none', null, 'No step matches.');
  }
  const isOpen = turn => showAll || turn === view.chosen || view.opened.has(turn.id);
  return h('ol.timeline', null, turns.map(turn => turnItem(turn, isOpen(turn) && [turn.prompt && turn === view.chosen && promptLine(turn), turn.steps.map(stepLine)])));
}
