// The frame of the page: which view is shown, the theme, and the keys.
import { agentsView } from './agents.js';
import { connection, takeKey } from './api.js';
import { changesView } from './changes.js';
import { dialog } from './dialogs.js';
import { h, render } from './dom.js';
import { empty } from './parts.js';
import { runView } from './run.js';
import { runsView } from './runs.js';
import { submitDialog } from './submit.js';
import { usageView } from './usage.js';

const main = document.querySelector('main');
const byId = id => document.getElementById(id);

// A view draws into main until its signal ends, and returns the keys that it acts on.
let leaving = new AbortController(), viewKeys = {};

function enter(view) {
  leaving.abort();
  leaving = new AbortController();
  main.replaceChildren();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  viewKeys = view(leaving.signal) ?? {};
}

function route() {
  const [path, query] = location.hash.slice(1).split('?');
  const [, page, id, part] = path.split('/');
  const section = ['agents', 'usage'].includes(page) ? page : 'runs';
  for (const link of document.querySelectorAll('.top nav a')) link.ariaCurrent = link.id === `nav-${section}` ? 'page' : null;
  if (page === 'runs' && id) enter(signal => (part === 'changes' ? changesView : runView)(main, signal, id));
  else enter(signal => ({ runs: runsView, agents: agentsView, usage: usageView })[section](main, signal, new URLSearchParams(query)));
}

const signIn = () => render(main, empty('Open the link to sign in',
  h('p', null, 'This browser has no key for this bus. Open the link that coordinatord printed when it started, or get a new one:'),
  h('pre.code', null, 'baton ui')));

connection.addEventListener('change', ({ detail }) => {
  const el = byId('connection');
  if (el.className === detail && detail !== 'locked') return;
  el.className = detail;
  el.textContent = { live: 'Live', slow: 'No answer…', failing: 'Server error', away: 'Reconnecting…', locked: 'Signed out' }[detail];
  if (detail === 'locked') enter(signIn);
});

const root = document.documentElement;
const systemTheme = () => (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');

function switchTheme() {
  const theme = (root.dataset.theme || systemTheme()) === 'dark' ? 'light' : 'dark';
  root.dataset.theme = theme === systemTheme() ? '' : theme;
  localStorage.setItem('baton.theme', root.dataset.theme);
}

const shortcuts = [
  ['n', 'New run'], ['1', 'Runs'], ['2', 'Agents'], ['3', 'Usage'], ['/', 'Search runs, or calls'], ['j k', 'Next and previous run, or turn'], ['Enter', 'Open the run'],
  ['a', 'Go to the Approve button'], ['s', 'Write to the run'], ['c', 'Changes'], ['f', 'Fork from the chosen turn'], ['Esc', 'Back'],
  ['t', 'Light or dark'], ['Ctrl Enter', 'Send a form'],
];
const help = () => dialog('Keyboard', h('dl.keys', null, shortcuts.map(([keys, does]) =>
  [h('dt', null, keys.split(' ').map(key => h('kbd', null, key))), h('dd', null, does)])));

const goTo = hash => () => (location.hash = hash);
const keys = { n: submitDialog, t: switchTheme, '?': help, 1: goTo('#/'), 2: goTo('#/agents'), 3: goTo('#/usage') };

addEventListener('keydown', e => {
  const typing = e.target.matches('input, textarea, select') && !(e.target.type === 'search' && ['ArrowDown', 'Escape'].includes(e.key));
  const act = viewKeys[e.key] ?? keys[e.key];
  if (!act || typing || e.ctrlKey || e.metaKey || e.altKey || document.querySelector('dialog[open]')) return;
  e.preventDefault();
  act();
});

byId('submit').onclick = submitDialog;
byId('theme').onclick = switchTheme;
byId('help').onclick = help;
root.dataset.theme = localStorage.getItem('baton.theme') ?? '';
takeKey();
history.scrollRestoration = 'manual';
addEventListener('hashchange', route);
route();
