// The cards of what waits for a person: calls to approve, and questions.
import { alwaysLabel, denyDialog, editDialog } from './dialogs.js';
import { h } from './dom.js';
import { count, until } from './format.js';
import { code, toast } from './parts.js';
import { textForm } from './talk.js';

/** For so many milliseconds after a card has come or moved, a click on it was aimed at something else. */
const SETTLE = 700;

/** Spells out padding, which could push a part of a command out of sight. */
const unpadded = text => text
  .replace(/\n(?:[^\S\n]*\n){3,}/g, blank => `\n‹${count(blank.split('\n').length - 2, 'blank line')}›\n`)
  .replace(/[^\S\n]{80,}/g, blank => ` ‹${count(blank.length, 'space')}› `);

const onBranch = ({ branch }) => branch && branch !== 'main' && ` on ${branch}`;

/** view has: act(verb, body), which rejects on a failure; refresh(); prose(text). */
export function askCards(id, view) {
  let order = [];
  const places = new WeakMap();

  /** Returns when a card came to where it is. */
  function restingSince(card) {
    const { top, bottom } = card.getBoundingClientRect(), place = [top, bottom].map(y => Math.round(y + scrollY)).join();
    if (places.get(card)?.place !== place) places.set(card, { place, since: performance.now() });
    return places.get(card).since;
  }

  // A key press has no detail, and goes to the button that has the focus wherever that is.
  const deliberate = (verb, body) => e => {
    if (e.detail > 1) return;
    if (e.detail && performance.now() - restingSince(e.target.closest('.ask')) < SETTLE) return toast('That card had just moved, so the click was not counted.');
    view.act(verb, body).catch(error => toast(error.message));
  };

  // The buttons come last, so that the way to them leads past all that they approve.
  function approval(call) {
    const shown = call.preview || JSON.stringify(call.arguments, null, 2), lines = shown.trimEnd().split('\n').length;
    const path = typeof call.arguments?.path === 'string' && call.arguments.path;
    return [
      h('h2', null, `${call.agent} asks to call `, h('code', null, call.tool_name), onBranch(call)),
      code(unpadded(shown)),
      h('footer', null,
        h('small', null, lines > 1 && [call.tool_name, path, count(lines, 'line')].filter(Boolean).join(' · ')),
        h('button.deny', { onclick: () => denyDialog(id, call, view.refresh) }, 'Deny…'),
        h('button', { onclick: () => editDialog(id, call, view.refresh) }, 'Edit…'),
        h('button.always', { title: 'For the rest of this run', onclick: deliberate('approve', { call: call.id, always: true }) }, alwaysLabel(call)),
        h('button.primary.approve', { onclick: deliberate('approve', { call: call.id }) }, 'Approve')),
    ];
  }

  const question = asked => [
    h('h2', null, `${asked.agent} asks`, onBranch(asked)),
    view.prose(asked.question),
    asked.options && h('div.options', null, asked.options.map(text => h('button', { onclick: deliberate('answer', { id: asked.id, text }) }, text))),
    textForm(`answer ${id} ${asked.id}`, { label: 'Your answer', verb: 'Answer', send: ({ text }) => view.act('answer', { id: asked.id, text }) }),
  ];

  return {
    /** Returns the cards in the order in which they came. A call that is asked again with another diff is a new card. */
    draw(run) {
      const cards = new Map([
        ...run.approvals.map(call => [`call ${call.id} ${call.preview}`, ['approval', approval(call)]]),
        ...(run.questions ?? []).map(asked => [`question ${asked.id}`, ['question', question(asked)]]),
      ]);
      order = [...new Set([...order, ...cards.keys()])].filter(key => cards.has(key));
      return order.length > 0 && h('div.stack', { 'data-key': 'asks' },
        order.map(key => h('section.notice.waiting.ask', { 'data-key': key, class: cards.get(key)[0] }, cards.get(key)[1])),
        run.wait_deadline && h('small', null, `The first of its waits runs out ${until(run.wait_deadline)}.`));
    },
    /** Notes where the cards are, once they are in the document. */
    measure: () => document.querySelectorAll('.ask').forEach(restingSince),
  };
}
