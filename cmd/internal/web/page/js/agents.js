// Who serves each agent, what waits for it, what starts runs, and who holds which paths.
import { get, poll } from './api.js';
import { crew, refreshCrew, stalledAgents, turnsOf, workersOf } from './crew.js';
import { h, render } from './dom.js';
import { ago, count, duration, ended, number, until } from './format.js';
import { badge, empty, figure, firstSteps, panel, runLink, table } from './parts.js';
import { refresh, store } from './runstore.js';

const MOST_LINKS = 5;

function state({ external }, workers, working) {
  if (working) return badge('running', 'working');
  if (workers) return badge('completed', 'ready');
  return external ? badge('queued', 'external') : badge('failed', 'no worker');
}

const advice = ({ team, agent, external }) => h('small', null, external
  ? 'A program of yours serves it, and need not announce itself.'
  : [`Start one with the file of team ${team}: `, h('code', null, `agentd --config FILE --agent ${agent}`)]);

/** It counts the turns of open runs. A queue's own count has deliveries that are out of date, and is unknown until a worker has come. */
function agentCard(queue, open) {
  const { team, agent } = queue, runs = open.filter(run => run.team === team), workers = workersOf(team, agent).length;
  const turns = runs.flatMap(turnsOf).filter(turn => turn.agent === agent), queued = turns.filter(turn => turn.status === 'queued').length;
  const stalled = runs.filter(run => stalledAgents(run).includes(agent)), working = stalled.length ? 0 : turns.length - queued;
  return h('article.agent', { 'data-key': agent },
    h('header', null, h('h3', null, agent), state(queue, workers, working)),
    h('dl.figures', null, figure('Queued', number(queued)), figure('Working', number(working)), figure('Workers', workers)),
    stalled.length > 0 && h('p.fault', null, `Its worker is gone, in the midst of ${count(stalled.length, 'run')}:`,
      stalled.slice(0, MOST_LINKS).map(run => [' ', h('a', { href: runLink(run.id) }, run.id)])),
    !workers && advice(queue));
}

function workerRow(same) {
  const [p] = same;
  return [h('code', null, p.worker), `${p.host}, pid ${p.pid}`, p.team_version ? `${p.team} (${p.team_version})` : p.team, same.map(q => q.agent).join(', '),
    `${same.reduce((sum, q) => sum + q.busy, 0)} of ${p.slots}`, p.version, ago(p.started)];
}

function sourceRow({ team, name, kind, from, timezone, next, runs_per_minute: rate, run_prefix: prefix }) {
  const runs = store.runs.filter(run => run.id.startsWith(prefix));
  return [name, team, kind, [h('code', null, from), timezone && ` ${timezone}`], next ? until(next) : '–', `${number(rate)} a minute`,
    runs.length ? h('a', { href: `#/?${new URLSearchParams({ team, q: prefix })}` }, `${number(runs.length)}, the last ${ago(runs[0].created)}`) : 'none'];
}

function leaseRow(lease, held) {
  const run = lease.holder.match(/^([\w-]+)\/(main|b\d+)$/)?.[1];
  return [held ? badge('running', 'held') : badge('waiting'), h('code', null, lease.patterns.join('  ')), lease.agent,
    run ? h('a', { href: runLink(run) }, lease.holder) : lease.holder, lease.workspace, lease.expires ? duration(Date.parse(lease.expires) - Date.now()) : '–'];
}

export function agentsView(main, signal) {
  document.title = 'Agents · Baton';
  poll(async () => {
    const [locks, sources] = await Promise.all([get('/locks', signal), get('/sources', signal), refreshCrew(signal), refresh(() => {}, signal)]);
    const teams = [...Map.groupBy(crew.queues, q => q.team)], open = store.runs.filter(run => !ended(run.status));
    if (signal.aborted) return;
    render(main, h('div.page', null,
      h('h1', null, 'Agents'),
      !teams.length && empty('No team is registered yet', h('p', null, 'A team shows here once a daemon has its team file.'), firstSteps()),
      teams.map(([team, own]) => panel(`Team ${team}`, count(own.length, 'agent'), h('div.cards', null, own.map(q => agentCard(q, open))))),
      sources.length > 0 && panel('Sources', 'Served by a coordinator',
        table(['Source', 'Team', 'Kind', 'From', 'Next tick', 'At most', 'Runs'], sources.map(sourceRow))),
      panel('Workers', '', table(['Worker', 'Process', 'Team', 'Serves', 'Turns', 'Version', 'Started'],
        [...Map.groupBy(crew.present, p => p.worker).values()].map(workerRow), 'No worker is up.')),
      panel('Leases', '', table(['State', 'Paths', 'Agent', 'Holder', 'Workspace', 'Expires in'],
        [...locks.holders.map(l => leaseRow(l, true)), ...locks.waiters.map(l => leaseRow(l, false))],
        'No path is leased. A turn holds the paths that its agent owns or claims for as long as it runs.'))));
  }, 2000, signal);
}
