// The forms by which a person acts.
import { get, post, runPath } from './api.js';
import { h } from './dom.js';
import { parseExact } from './format.js';
import { firstSteps, runLink, toast } from './parts.js';

/** Shows a modal form. It stays open, with what was typed, if act fails. */
export function dialog(title, body, verb, act) {
  if (document.querySelector('dialog')) return;
  const fault = h('p.fault', { role: 'alert' });
  const confirm = act && h('button.primary', null, verb);
  const form = h('form', {
    onkeydown: e => e.key === 'Enter' && (e.ctrlKey || e.metaKey) && form.requestSubmit(),
    async onsubmit(e) {
      e.preventDefault();
      if (!act || confirm.disabled) return;
      confirm.disabled = true;
      try {
        await act(Object.fromEntries(new FormData(form)));
        el.close();
      } catch (error) {
        fault.textContent = error.message;
        confirm.disabled = false;
      }
    },
  }, h('h2', null, title), body, fault, h('footer', null, h('button', { type: 'button', onclick: () => el.close() }, 'Close'), confirm));
  const el = h('dialog', { 'aria-label': title, onclose: () => el.remove() }, form);
  document.body.append(el);
  el.showModal();
}

const field = (label, hint, input) => h('label.field', null, h('span', null, label, hint && h('small', null, hint)), input);
const open = run => (location.hash = runLink(run.id));

export async function submitDialog() {
  const queues = await get('/queues').catch(error => toast(error.message));
  if (!queues) return;
  const teams = [...new Set(queues.map(q => q.team))];
  if (!teams.length) {
    return dialog('No team is registered yet', [h('p', null, 'Write a team file, and start its agents. Then come back here.'), firstSteps()]);
  }
  dialog('New run', [
    field('Team', '', h('select', { name: 'team' }, teams.map(team => h('option', null, team)))),
    field('Task', '', h('textarea', { name: 'task', rows: 5, required: true, autofocus: true, placeholder: 'What should the team do?' })),
    field('Constraints', 'One a line. Every agent gets them word for word.', h('textarea', { name: 'constraints', rows: 2 })),
  ], 'Start run', async ({ team, task, constraints }) =>
    open(await post('/runs', { team, task, constraints: constraints.split('\n').map(line => line.trim()).filter(Boolean) })));
}

export const denyDialog = (id, call, done) =>
  dialog(`Deny ${call.tool_name}`, field('Reason', 'The agent is told, and goes on without the call.', h('textarea', { name: 'reason', rows: 3 })),
    'Deny', ({ reason }) => post(runPath(id) + '/deny', { call: call.id, reason }).then(done));

export const cancelDialog = (id, done) =>
  dialog('Cancel this run?', h('p', null, 'Calls under way are cut off on every branch. You can retry the run later, from its last event.'),
    'Cancel run', () => post(runPath(id) + '/cancel').then(done));

export function forkDialog(id, turn) {
  const original = JSON.stringify(turn.state, null, 2);
  dialog(`Fork from handoff ${turn.hop}`, [
    h('p', null, `A new run starts where ${turn.agent} did. This run stays as it is.`),
    field('Handoff', 'Edit it to try another way.', h('textarea.mono', { name: 'state', rows: 14, spellcheck: 'false' }, original)),
  ], 'Fork', async ({ state }) => open(await post(runPath(id) + '/fork', { hop: turn.hop, state: state === original ? undefined : parseExact(state) })));
}
