// How full the context window was at each model call.
import { h } from './dom.js';
import { number, percent } from './format.js';
import { panel } from './parts.js';

/** With more calls than this, a turn has one bar, its highest. With more turns than MOST_NAMES, they go unnamed. */
const MOST_BARS = 150, MOST_NAMES = 16;

export function contextPanel(turns, chosen, choose) {
  const measured = turns.filter(turn => turn.share > 0);
  if (!measured.length) return null;
  const peak = percent(Math.max(...measured.map(turn => turn.share))), line = (chosen.share > 0 ? chosen : measured.at(-1)).threshold;
  const callsOf = turn => turn.steps.filter(step => step.share > 0);
  const isCrowded = measured.flatMap(callsOf).length > MOST_BARS;
  const bar = (turn, step) => h('i', {
    class: step.share >= turn.threshold && 'over', style: `height:${100 * Math.min(1, step.share)}%`,
    title: `${number(step.size)} of ${number(step.window)} tokens (${percent(step.share)})`,
  });
  return panel('Context window', `peak ${peak}`,
    h('div.chart', { role: 'img', 'aria-label': `Context use at each model call. The peak is ${peak}.`, class: measured.length > MOST_NAMES && 'dense', style: `--line:${line}` },
      h('div.line', null, h('small', null, percent(line))),
      h('div.turns', null, measured.map(turn => {
        const calls = isCrowded ? [turn.steps.find(step => step.share === turn.share)] : callsOf(turn);
        return h('div', { class: turn === chosen && 'chosen', style: `flex-grow:${calls.length + 1}`, onclick: () => choose(turn) },
          h('div.bars', null, calls.map(step => bar(turn, step))), h('small', null, turn.agent));
      }))));
}
