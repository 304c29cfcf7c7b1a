// Modal forms, and those by which a person steers a run.
import { get, post, repeatable, runPath } from './api.js';
import { h } from './dom.js';
import { parseExact } from './format.js';
import { check, code, copyButton, field, HIDDEN, runLink, sendOnCtrlEnter } from './parts.js';

/** The forms that were closed with something typed in them, by key. */
const unsent = new Map();

function show(el) {
  if (document.querySelector('dialog[open]')) return;
  document.body.append(el);
  el.showModal();
}

function frame(title, body, buttons, props) {
  const close = h('button', { type: 'button', onclick: () => el.close() }, 'Close');
  const el = h('dialog', { 'aria-label': title, onclose: () => el.open || el.remove() },
    h('form', props, h('h2', null, title), h('div.body', null, body), h('p.fault', { role: 'alert' }), h('footer', null, buttons(close))),
    h('div.toasts', { role: 'alert' }));
  return el;
}

/** Shows something to read. */
export const dialog = (title, body, button) => show(frame(title, body, close => [button, close]));
export const textDialog = (title, text) => dialog(title, code(text || 'Nothing.'), copyButton(text));

/** Shows a form. What was typed stays if act fails, and if the form is closed and opened again under the same key. */
export function formDialog({ key, title, body, verb, act }) {
  if (unsent.has(key)) return show(unsent.get(key));
  const confirm = h('button.primary', null, verb);
  const discard = h('button.quiet', { type: 'button', hidden: true, onclick: finish }, 'Discard');
  const el = frame(title, body, close => [discard, close, confirm], { onkeydown: sendOnCtrlEnter, oninput: keep, onsubmit: send });

  function keep() {
    unsent.set(key, el);
    discard.hidden = false;
  }

  function finish() {
    unsent.delete(key);
    el.close();
  }

  async function send(e) {
    e.preventDefault();
    if (confirm.disabled) return;
    confirm.disabled = true;
    try {
      await act(Object.fromEntries(new FormData(e.target)));
      finish();
    } catch (error) {
      el.querySelector('form > .fault').textContent = error.message;
      confirm.disabled = false;
    }
  }

  show(el);
}

export const openRun = run => (location.hash = runLink(run.id));

const escaped = c => c.split('').map(unit => '\\u' + unit.charCodeAt(0).toString(16).padStart(4, '0')).join('');
const editable = value => JSON.stringify(value, null, 2).replace(HIDDEN, escaped);
const editor = (name, text) => h('textarea.mono', { name, rows: 14, spellcheck: 'false' }, text);

export const denyDialog = (id, call, done) => formDialog({
  key: `deny ${id} ${call.id}`, title: `Deny ${call.tool_name}`, verb: 'Deny',
  body: field('Reason', 'The agent is told, and goes on without the call.', h('textarea', { name: 'reason', rows: 3 })),
  act: ({ reason }) => post(runPath(id) + '/deny', { call: call.id, reason }).then(done),
});

export const alwaysLabel = call => `Always approve ${call.tool_name === 'run_command' ? 'this command' : call.tool_name}`;

export const editDialog = (id, call, done) => formDialog({
  key: `edit ${id} ${call.id}`, title: `Edit ${call.tool_name}`, verb: 'Approve with edits',
  body: [
    field('Arguments', 'They replace the agent’s, and it is told.', editor('edited', editable(call.arguments))),
    check('always', `${alwaysLabel(call)} in this run`),
  ],
  // Null would stand for no edit, and approve the call as it was.
  act: ({ edited, always }) => post(runPath(id) + '/approve', { call: call.id, arguments: parseExact(edited) ?? '', always: Boolean(always) }).then(done),
});

export const cancelDialog = (id, done) => formDialog({
  title: 'Cancel this run?', verb: 'Cancel run',
  body: h('p', null, 'Calls under way are cut off on every branch. You can retry the run later, from its last event.'),
  act: () => post(runPath(id) + '/cancel').then(done),
});

export function forkDialog(run, turn) {
  const original = editable(turn.state), withId = repeatable();
  formDialog({
    key: `fork ${run.id} ${turn.id}`, title: `Fork from handoff ${turn.hop}`, verb: 'Fork',
    body: [
      h('p', null, `A new run starts where ${turn.agent} did. This run stays as it is.`),
      !run.files && h('p.notice.waiting', null, 'The shared workspace is not rolled back. The fork finds the files as they are now, with this run’s later changes.'),
      field('Handoff', 'Edit it to try another way.', editor('state', original)),
    ],
    async act({ state }) {
      const fork = withId({ hop: turn.hop, state: state === original ? undefined : parseExact(state) });
      // The id is taken if an earlier try got through.
      const earlier = error => (error.status === 409 ? get(runPath(fork.id)).catch(() => Promise.reject(error)) : Promise.reject(error));
      openRun(await post(runPath(run.id) + '/fork', fork).catch(earlier));
    },
  });
}
