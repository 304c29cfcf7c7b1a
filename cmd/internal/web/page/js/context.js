// How full the context window was at each model call.
import { h } from './dom.js';
import { number, percent } from './format.js';
import { CONTEXT_LINE, panel } from './parts.js';

export function contextPanel(turns, chosen, choose) {
  const measured = turns.filter(turn => turn.share > 0);
  if (!measured.length) return null;
  const peak = percent(Math.max(...measured.map(turn => turn.share)));
  const bar = (turn, step) => h('i', {
    class: step.share >= CONTEXT_LINE && 'over', style: `height:${100 * Math.min(1, step.share)}%`,
    title: `${number(step.size)} of ${number(turn.prompt.window)} tokens (${percent(step.share)})`,
  });
  return panel('Context window', `peak ${peak}`, h('div.chart', { role: 'img', 'aria-label': `Context use at each model call. The peak is ${peak}.` },
    h('div.line', null, h('small', null, percent(CONTEXT_LINE))),
    h('div.turns', null, measured.map(turn => {
      const calls = turn.steps.filter(step => step.share > 0);
      return h('div', { class: turn === chosen && 'chosen', style: `flex-grow:${calls.length + 1}`, onclick: () => choose(turn) },
        h('div.bars', null, calls.map(step => bar(turn, step))), h('small', null, turn.agent));
    }))));
}
