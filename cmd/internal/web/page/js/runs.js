// The list of runs. Only the rows in sight are in the document.
import { poll } from './api.js';
import { crew, refreshCrew, standing } from './crew.js';
import { h, perFrame, render } from './dom.js';
import { ago, cost, count, elapsed, ended, number, short, tokens } from './format.js';
import { badge, dot, empty, firstSteps, runLink } from './parts.js';
import { refresh, store } from './runstore.js';
import { submitDialog } from './submit.js';

const ROW = 56, SPARE_ROWS = 6, PAGE = 10;
const STAGES = ['waiting', 'running', 'queued', 'completed', 'failed', 'cancelled'];

/** Where the list was last, with its filters. */
export let listLink = '#/';
/** How far it was scrolled, and which run had the focus, when it was left. */
let place;

export function runsView(main, signal, query) {
  const filter = { status: query.get('status') ?? '', team: query.get('team') ?? '', q: query.get('q') ?? '' };
  const scroller = () => main.querySelector('.rows');
  const redraw = perFrame(draw, signal);
  let shown = [], counts = {}, teams = [];

  function pick() {
    const words = filter.q.toLowerCase().split(/\s+/);
    const matching = store.runs.filter(run => (!filter.team || run.team === filter.team) && words.every(word => run.text.includes(word)));
    counts = { '': matching.length };
    for (const run of matching) counts[run.status] = (counts[run.status] ?? 0) + 1;
    shown = filter.status ? matching.filter(run => run.status === filter.status) : matching;
    teams = [...new Set([filter.team, ...store.runs.map(run => run.team)])].filter(Boolean).sort();
    redraw();
  }

  function set(change) {
    Object.assign(filter, change);
    const params = String(new URLSearchParams(Object.entries(filter).filter(([, value]) => value)));
    listLink = params ? '#/?' + params : '#/';
    history.replaceState(null, '', listLink);
    scroller()?.scrollTo(0, 0);
    pick();
  }

  function clear() {
    for (const input of main.querySelectorAll('input, select')) input.value = '';
    set({ status: '', team: '', q: '' });
  }

  const tab = stage => h('button.tab', { 'aria-pressed': String(filter.status === stage), 'data-stage': stage || 'all', onclick: () => set({ status: stage }) },
    stage && dot(stage), stage || 'all', h('small', null, number(counts[stage] ?? 0)));

  function draw() {
    if (!store.loaded) return;
    if (!store.runs.length) return render(main, crew.at > 0 && welcome(crew.queues.length > 0));
    const first = Math.max(0, Math.floor((scroller()?.scrollTop ?? 0) / ROW) - SPARE_ROWS);
    const inSight = shown.slice(first, first + Math.ceil(innerHeight / ROW) + 2 * SPARE_ROWS);
    render(main, h('div.page.list', { 'data-key': 'list' },
      h('h1', null, 'Runs'),
      h('div.filters', null,
        h('div.tabs', { role: 'group', 'aria-label': 'Status' }, ['', ...STAGES].map(tab)),
        h('select', { 'aria-label': 'Team', oninput: e => set({ team: e.target.value }) }, h('option', { value: '' }, 'All teams'),
          teams.map(team => h('option', { 'data-key': team, selected: team === filter.team }, team))),
        h('input', { type: 'search', 'aria-label': 'Search runs', placeholder: 'Search  /', value: filter.q, oninput: e => set({ q: e.target.value }) })),
      h('div.panel.table', null,
        h('div.row.head', { 'aria-hidden': 'true' }, ['Status', 'Task', 'Team', 'Agent', 'Hops', 'Tokens', 'Cost', 'Time', 'Started'].map(name => h('span', null, name))),
        h('div.rows', { onscroll: redraw, 'aria-label': count(shown.length, 'run'), role: 'group' },
          h('div', { style: `height:${shown.length * ROW}px` }, inSight.map((run, i) => row(run, first + i))),
          !shown.length && empty('No run matches', h('button', { onclick: clear }, 'Clear the filters'))))));
  }

  function returnTo({ top, id }) {
    draw();
    scroller()?.scrollTo(0, top);
    draw();
    [...main.querySelectorAll('a.row')].find(el => el.dataset.key === id)?.focus({ preventScroll: true });
  }

  function move(by) {
    const from = document.activeElement.dataset.index, list = scroller();
    if (!list || !shown.length) return;
    const to = Math.max(0, Math.min(shown.length - 1, from || Math.abs(by) > 1 ? Number(from ?? 0) + by : Math.ceil(list.scrollTop / ROW)));
    list.scrollTop = Math.max(Math.min(list.scrollTop, to * ROW), (to + 1) * ROW - list.clientHeight);
    draw();
    main.querySelector(`[data-index="${to}"]`)?.focus();
  }

  document.title = 'Runs · Baton';
  set({});
  if (place?.link === listLink) returnTo(place);
  signal.addEventListener('abort', () => (place = { link: listLink, top: scroller()?.scrollTop ?? 0, id: document.activeElement.dataset.key }));
  poll(async () => {
    await refresh(pick, signal);
    if (!store.runs.length || store.runs.some(run => !ended(run.status))) await refreshCrew(signal);
    redraw();
  }, 1000, signal);
  return {
    j: () => move(1), k: () => move(-1), ArrowDown: () => move(1), ArrowUp: () => move(-1),
    PageDown: () => move(PAGE), PageUp: () => move(-PAGE), End: () => move(Infinity), Home: () => move(-Infinity),
    '/': () => main.querySelector('input')?.select(), Escape: () => main.focus(),
  };
}

function noteOf(run) {
  if (run.approvals.length) return `approve ${run.approvals.map(call => call.tool_name).join(', ')}`;
  if (run.questions?.length) return `asks: ${run.questions[0].question}`;
  return run.waiting_for ? `waits for ${run.waiting_for}` : run.error;
}

function row(run, index) {
  const { tone, label, note = noteOf(run) } = standing(run);
  return h('a.row', { href: runLink(run.id), 'data-key': run.id, 'data-index': index, style: `top:${index * ROW}px` },
    h('span', null, badge(tone, label)),
    h('span.task', null, h('b', null, run.title || 'No task'), h('small', null, h('code', null, run.id), note && h('em', { class: tone }, note))),
    [run.team, run.agent, run.hops, tokens(run.usage) ? short(tokens(run.usage)) : '–', cost(run.usage.cost), elapsed(run)].map(cell => h('span', null, cell)),
    h('span', { title: new Date(run.started).toLocaleString() }, ago(run.created)));
}

const welcome = hasTeam => empty('No runs yet',
  h('p', null, 'A run is one task on its way through a team of agents. It shows here the moment that it starts.'),
  hasTeam
    ? [h('button.primary', { onclick: submitDialog }, 'Start a run'), h('p', null, 'To see an approval with no model, give the task ', h('code', null, 'run command echo hello'))]
    : [h('p', null, 'No team is registered on this bus. To start one:'), firstSteps()]);
