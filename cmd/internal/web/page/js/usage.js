// What models were used for, and how much of each team's daily budget is spent.
import { get, poll } from './api.js';
import { h, render } from './dom.js';
import { cost, number, tokens } from './format.js';
import { badge, panel, table } from './parts.js';

const DAY = 86_400_000;
const PERIODS = { today: 1, '7 days': 7, '30 days': 30, all: 0 };
const NAMES = { team: row => row.team, agent: row => `${row.team} / ${row.agent}`, model: row => row.model ?? '–', day: row => row.day };
const FIGURES = ['cost', 'calls', 'prompt_tokens', 'cached_tokens', 'completion_tokens'];

/** @type {(name: string, rows: Record<string, number>[]) => Record<string, any>} */
const total = (name, rows) => ({ name, ...Object.fromEntries(FIGURES.map(key => [key, rows.reduce((sum, row) => sum + (row[key] ?? 0), 0)])) });
const cells = sum => [sum.name, ...FIGURES.map(key => (key === 'cost' ? cost : number)(sum[key]))];

function lines(rows, by) {
  const sums = [...Map.groupBy(rows, NAMES[by])].map(([name, own]) => total(name, own));
  sums.sort((a, b) => (by === 'day' ? b.name.localeCompare(a.name) : b.cost - a.cost || tokens(b) - tokens(a)));
  return [...sums.map(cells), ...(sums.length > 1 ? [cells(total('Total', rows)).map(cell => h('b', null, cell))] : [])];
}

const budgetRow = ({ team, spent, limit }) => [[team, ' ', spent >= limit && badge('waiting', 'its runs wait')], cost(spent), cost(limit)];

export function usageView(main, signal, query) {
  const pick = (key, options, usual) => (Object.hasOwn(options, query.get(key)) ? query.get(key) : usual);
  const chosen = { by: pick('by', NAMES, 'team'), period: pick('period', PERIODS, '7 days') };
  const tabs = (key, options) => h('div.tabs', { role: 'group', 'aria-label': key }, Object.keys(options).map(name => h('button.tab', {
    'aria-pressed': String(chosen[key] === name), onclick: () => (location.hash = `#/usage?${new URLSearchParams({ ...chosen, [key]: name })}`),
  }, name)));

  document.title = 'Usage · Baton';
  poll(async () => {
    const days = PERIODS[chosen.period], since = days ? new Date(Date.now() - (days - 1) * DAY).toISOString().slice(0, 10) : '';
    const [rows, budgets] = await Promise.all([get(`/usage?since=${since}`, signal), get('/budgets', signal)]);
    if (signal.aborted) return;
    render(main, h('div.page.usage', null,
      h('h1', null, 'Usage'),
      h('div.filters', null, tabs('by', NAMES), tabs('period', PERIODS)),
      panel('Model calls', 'Days are in UTC', table([chosen.by, 'Cost', 'Calls', 'Prompt', 'Cached', 'Completion'], lines(rows, chosen.by), 'No model call is on record for that time.')),
      budgets.length > 0 && panel('Daily budgets', '', table(['Team', 'Spent today', 'Limit'], budgets.map(budgetRow)))));
  }, 5000, signal);
}
