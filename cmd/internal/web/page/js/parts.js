// Small pieces that several views use.
import { h } from './dom.js';
import { percent } from './format.js';

export const dot = status => h('span.dot', { class: status });
export const badge = (status, label = status) => h('span.badge', { class: status }, dot(status), label);
export const runLink = id => `#/runs/${encodeURIComponent(id)}`;

export const panel = (title, aside, ...body) =>
  h('section.panel', { 'data-key': title }, h('header', null, h('h2', null, title), h('div.aside', null, aside)), body);

export const empty = (title, ...body) => h('div.empty', null, h('img', { src: '/icon.svg', alt: '', width: 40, height: 40 }), h('h2', null, title), body);

export const firstSteps = () => h('pre.code', null, 'baton init          # write a team file\nbaton ui --serve    # run its agents, and this page');

export const figure = (label, value, title) => h('div', { title }, h('dt', null, label), h('dd', null, value));

export const table = (head, rows, none) => rows.length
  ? h('div.scrolls', null, h('table', null,
    h('thead', null, h('tr', null, head.map(name => h('th', { scope: 'col' }, name)))),
    h('tbody', null, rows.map(cells => h('tr', null, cells.map(cell => h('td', null, cell)))))))
  : h('p.none', null, none);

export const field = (label, hint, input) => h('label.field', null, h('span', null, label, hint && h('small', null, hint)), input);
export const check = (name, label, title) => h('label.check', { title, 'data-key': name }, h('input', { type: 'checkbox', name }), label);
export const sendOnCtrlEnter = e => e.key === 'Enter' && (e.ctrlKey || e.metaKey) && e.currentTarget.requestSubmit();

export const meter = ({ share, threshold }) =>
  h('span.meter', { class: share >= threshold && 'over', style: `--line:${threshold}`, title: `${percent(share)} of the context window` },
    h('i', { style: `width:${percent(Math.min(1, share))}` }));

/** The characters that hide or reorder text. */
export const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells them out, so that what is approved is what was seen. */
export const visible = text => text.replace(HIDDEN, c => `‹U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}›`);

/** Shows a command, an output or a diff. */
export function code(text) {
  text = visible(text).replace(/\n$/, '');
  if (!/^(diff --git |--- .*\n\+\+\+ )/.test(text)) return h('pre.code', { tabindex: 0 }, text);
  // Only its place tells a file's header from a removed "-- comment".
  let inHeader = true;
  function kind(line) {
    if (/^(@@|diff )/.test(line)) inHeader = line[0] === 'd';
    return inHeader || line.startsWith('@@') ? 'hunk' : { '+': 'added', '-': 'removed' }[line[0]];
  }
  return h('pre.code.diff', { tabindex: 0 }, text.split('\n').map(line => h('span', { class: kind(line) }, line + '\n')));
}

export function toast(message) {
  const el = h('div.toast', null, message);
  // All else lies behind an open dialog.
  (document.querySelector('dialog[open] .toasts') ?? document.querySelector('body > .toasts')).append(el);
  setTimeout(() => el.remove(), 6000);
}

/** Uses the copy event, since navigator.clipboard is missing where the page comes over plain HTTP from another machine. */
function copy(text) {
  const fill = e => {
    e.preventDefault();
    e.clipboardData.setData('text/plain', text);
  };
  document.addEventListener('copy', fill);
  toast(document.execCommand('copy') ? 'Copied.' : 'The browser does not let the page copy.');
  document.removeEventListener('copy', fill);
}

export const copyButton = text => h('button.copy', { type: 'button', onclick: () => copy(text) }, 'Copy');
