// The boxes in which a person writes to a run.
import { repeatable } from './api.js';
import { h } from './dom.js';
import { ended } from './format.js';
import { check, sendOnCtrlEnter, toast } from './parts.js';

/** What was typed and not sent, by key. It outlasts the view. */
const typed = new Map();
const sending = new Set();

/** A box with a button. send gets the form's fields, and what was typed stays if it fails. */
export function textForm(key, { label, verb, send, extras = null }) {
  async function onsubmit(e) {
    e.preventDefault();
    if (sending.has(key)) return;
    sending.add(key);
    try {
      await send(Object.fromEntries(new FormData(e.target)));
      typed.delete(key);
      e.target.reset();
      e.target.elements.text.value = '';
    } catch (error) {
      toast(error.message);
    }
    sending.delete(key);
  }
  return h('form.talk', { 'data-key': key, onsubmit, onkeydown: sendOnCtrlEnter },
    h('textarea', { name: 'text', rows: 1, required: true, 'aria-label': label, placeholder: label, oninput: e => typed.set(key, e.target.value) }, typed.get(key)),
    h('div', null, extras), h('button', null, verb));
}

const choice = (name, label, none, options) => options.length > 1 && h('select', { name, 'data-key': name, 'aria-label': label },
  h('option', { value: '' }, none), options.map(([value, text]) => h('option', { value, 'data-key': value }, text)));

/** Returns a function that draws the box for a message to an open run, or a new request to one that has ended. */
export function talkBox(id, act) {
  let withId = repeatable();

  async function say({ text, branch, constraint, now }) {
    await act('say', withId({ text, branch, constraint: Boolean(constraint), now: Boolean(now) }));
    withId = repeatable(); // the same words may be said again
  }

  return (run, agents) => textForm(`talk ${id}`, ended(run.status)
    ? {
      label: 'Give it a new request', verb: 'Continue', send: ({ text, to }) => act('continue', { text, to }),
      extras: choice('to', 'Agent', 'To the first agent', agents.map(name => [name, `To ${name}`])),
    }
    : {
      label: 'Correct it, or tell it more', verb: 'Say', send: say,
      extras: [
        choice('branch', 'Branch', 'To every branch', (run.branches ?? []).filter(b => !ended(b.status)).map(b => [b.id, `To ${b.id}, ${b.agent}`])),
        check('constraint', 'As a constraint', 'Every later agent gets it word for word'), check('now', 'Interrupt', 'Cut short a model call that is under way'),
      ],
    });
}
