// What a person should know of a run before its story: how it ended, what it waits for, and what goes wrong.
import { stalledAgents, standing } from './crew.js';
import { h } from './dom.js';
import { ago, ended, until } from './format.js';
import { code, copyButton, runLink } from './parts.js';

export const waitsForPerson = run => run.approvals.length > 0 || run.questions?.length > 0;

const notice = (tone, title, ...text) => h('section.notice', { class: tone, 'data-key': title }, h('h2', null, title), h('p', null, text));
const seeAgents = () => h('a', { href: '#/agents' }, 'See agents and leases');

const outcome = (run, title, text, body) => h('section.notice.outcome', { class: standing(run).tone, 'data-key': title },
  h('header', null, h('h2', null, title), copyButton(text)), body);

/** Says who answered, if no model did. Echo with nothing to carry out logs no step, and so looks like a function or a worker that takes no claim. */
function whoStoodIn(turns) {
  const replies = turns.flatMap(turn => turn.steps).filter(step => step.kind === 'model');
  if (replies.length) return replies.every(step => step.echo) && 'Every reply came from Echo.';
  return turns.every(turn => turn.end) && turns.some(turn => turn.status === 'completed' && !turn.claimed) && 'Baton called none: Echo answered, or your own code did.';
}

/** Returns a line for each wait that has no card. A queue is worth one only when it does not move. */
function waits(run) {
  const isStuck = Date.now() - Date.parse(run.updated) > 3000;
  const hasCard = branch => [...run.approvals, ...(run.questions ?? [])].some(ask => (ask.branch ?? 'main') === branch);
  const isHeld = ({ status }) => status === 'waiting' || (status === 'queued' && isStuck);
  const open = (run.branches ?? []).filter(b => !ended(b.status));
  if (!open.length) return isHeld(run) && !waitsForPerson(run) ? [run.waiting_for] : [];
  return open.filter(b => isHeld(b) && !hasCard(b.id) && !open.some(child => child.parent === b.id)).map(b => `${b.waiting_for} (${b.agent} on ${b.id})`);
}

export function notices(run, model, prose) {
  const standIn = whoStoodIn(model.turns), stalled = stalledAgents(run), held = waits(run);
  const failing = model.turns.filter(turn => turn.failure);
  const result = run.result !== undefined && JSON.stringify(run.result, null, 2);
  return [
    model.forkOf && notice('queued', 'Fork', `Of handoff ${model.forkOf.hop} of `, h('a', { href: runLink(model.forkOf.run) }, model.forkOf.run), '.',
      !run.files && ' The shared workspace was not rolled back.'),
    model.pastFailures.length > 0 && notice('queued', 'Failed earlier', model.pastFailures.map(step => `${ago(step.end)}: ${step.text}`).join('\n')),
    run.error && notice(run.status, run.status === 'cancelled' ? 'Cancelled' : 'Error', run.error),
    run.warnings?.length > 0 && notice('waiting', 'Warnings', run.warnings.join('\n')),
    run.output && outcome(run, 'Output', run.output, prose(run.output)),
    result && outcome(run, 'Result', result, code(result)),
    standIn && notice('queued', 'No model ran', `${standIn} Echo passes the state on, and obeys only tasks such as `,
      h('code', null, 'run command echo hello'), '. For real work, set OPENAI_API_KEY or ANTHROPIC_API_KEY, or name a provider in the team file.'),
    failing.length > 0 && notice('failed', 'The model is failing', failing.map(turn => `${turn.agent}: ${turn.failure}`).join('\n')),
    stalled.length > 0 && notice('failed', 'Stalled', `The worker of ${stalled.join(', ')} is gone. The next one to start carries the turn on. `, seeAgents()),
    held.length > 0 && notice('waiting', 'Waiting for', held.join('\n'), '. ',
      run.wait_deadline && !waitsForPerson(run) ? `It tries again by itself, ${until(run.wait_deadline)}.` : seeAgents()),
  ];
}
