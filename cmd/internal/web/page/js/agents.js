// Who serves each agent, what waits for it, and who holds which paths.
import { get, poll } from './api.js';
import { h, render } from './dom.js';
import { ago, count, duration, number } from './format.js';
import { badge, empty, firstSteps, panel, runLink } from './parts.js';

const table = (head, rows, none) => rows.length
  ? h('div.scrolls', null, h('table', null,
    h('thead', null, h('tr', null, head.map(name => h('th', { scope: 'col' }, name)))),
    h('tbody', null, rows.map(cells => h('tr', null, cells.map(cell => h('td', null, cell)))))))
  : h('p.none', null, none);

function agentCard(queue, present) {
  const workers = present.filter(p => p.team === queue.team && p.agent === queue.agent);
  const busy = workers.reduce((sum, p) => sum + p.busy, 0);
  const figure = (label, value) => h('div', null, h('dt', null, label), h('dd', null, value));
  return h('article.agent', null,
    h('header', null, h('h3', null, queue.agent), !workers.length ? badge('failed', 'no worker') : busy ? badge('running', 'working') : badge('completed', 'ready')),
    h('dl.figures', null, figure('Queued', queue.served ? number(queue.waiting) : '–'), figure('Working', busy), figure('Workers', workers.length)),
    !workers.length && h('small', null, 'Start one: ', h('code', null, `agentd --agent ${queue.agent}`)));
}

function workerRow(same) {
  const [p] = same;
  return [h('code', null, p.worker), `${p.host}, pid ${p.pid}`, p.team_version ? `${p.team} (${p.team_version})` : p.team, same.map(q => q.agent).join(', '),
    `${same.reduce((sum, q) => sum + q.busy, 0)} of ${p.slots}`, p.version, ago(p.started)];
}

function leaseRow(lease, held) {
  const run = lease.holder.match(/^([\w-]+)\/(main|b\d+)$/)?.[1];
  return [held ? badge('running', 'held') : badge('waiting'), h('code', null, lease.patterns.join('  ')), lease.agent,
    run ? h('a', { href: runLink(run) }, lease.holder) : lease.holder, lease.workspace, lease.expires ? duration(Date.parse(lease.expires) - Date.now()) : '–'];
}

export function agentsView(main, signal) {
  document.title = 'Agents · Baton';
  poll(async () => {
    const [queues, present, locks] = await Promise.all(['/queues', '/agents', '/locks'].map(path => get(path, signal)));
    const teams = [...Map.groupBy(queues, q => q.team)];
    if (signal.aborted) return;
    render(main, h('div.page', null,
      h('h1', null, 'Agents'),
      !teams.length && empty('No team is registered yet', h('p', null, 'A team shows here once a daemon has its team file.'), firstSteps()),
      teams.map(([team, own]) => panel(`Team ${team}`, count(own.length, 'agent'), h('div.cards', null, own.map(q => agentCard(q, present))))),
      panel('Workers', '', table(['Worker', 'Process', 'Team', 'Serves', 'Turns', 'Version', 'Started'],
        [...Map.groupBy(present, p => p.worker).values()].map(workerRow), 'No worker is up.')),
      panel('Leases', '', table(['State', 'Paths', 'Agent', 'Holder', 'Workspace', 'Expires in'],
        [...locks.holders.map(l => leaseRow(l, true)), ...locks.waiters.map(l => leaseRow(l, false))],
        'No path is leased. A turn holds the paths that its agent owns or claims for as long as it runs.'))));
  }, 2000, signal);
}
