// Which agents there are and who serves them, and what that means for a run. No DOM.
import { get } from './api.js';
import { count } from './format.js';

/** A worker that has just come or gone may not be listed as such yet. */
const GRACE = 3000;

export const crew = { queues: [], present: [], at: 0 };

export async function refreshCrew(signal) {
  const at = Date.now();
  const [queues, present] = await Promise.all([get('/queues', signal), get('/agents', signal)]);
  Object.assign(crew, { queues, present, at });
}

export const workersOf = (team, agent) => crew.present.filter(p => p.team === team && p.agent === agent);
export const agentsOf = team => crew.queues.filter(q => q.team === team).map(q => q.agent);

/** Returns the turns that a run's status has as queued or running. A branch that waits for its branches, or for a coordinator, has none. */
export const turnsOf = run => [run, ...(run.branches ?? [])].filter(({ status, waiting_for: waitingFor }) =>
  (status === 'queued' && waitingFor !== 'a coordinator') || (status === 'running' && !waitingFor));

/** Returns the agents that have a turn of the run under way, and no worker left. An external agent need not announce itself. */
export function stalledAgents(run) {
  if (crew.at - Date.parse(run.updated) < GRACE) return [];
  const isGone = agent => !workersOf(run.team, agent).length && crew.queues.some(q => q.team === run.team && q.agent === agent && !q.external);
  return [...new Set(turnsOf(run).filter(turn => turn.status === 'running').map(turn => turn.agent))].filter(isGone);
}

/** Returns the colour and the word for where a run stands, and a note if its status alone would mislead. */
export function standing(run) {
  const stalled = stalledAgents(run), failed = (run.branches ?? []).filter(b => b.status === 'failed').length;
  if (stalled.length) return { tone: 'failed', label: 'stalled', note: `the worker of ${stalled.join(', ')} is gone` };
  if (run.status === 'completed' && failed) return { tone: 'waiting', label: 'completed', note: `${count(failed, 'branch', 'branches')} failed` };
  return { tone: run.status, label: run.status };
}
