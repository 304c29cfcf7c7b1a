// Small pieces that several views use.
import { h } from './dom.js';
import { percent } from './format.js';

/** The share of the context window at which a handoff is forced, unless a team sets another. */
export const CONTEXT_LINE = 0.8;

export const dot = status => h('span.dot', { class: status });
export const badge = (status, label = status) => h('span.badge', { class: status }, dot(status), label);
export const runLink = id => `#/runs/${encodeURIComponent(id)}`;

export const panel = (title, aside, ...body) =>
  h('section.panel', { 'data-key': title }, h('header', null, h('h2', null, title), h('div.aside', null, aside)), body);

export const empty = (title, ...body) => h('div.empty', null, h('img', { src: '/icon.svg', alt: '', width: 40, height: 40 }), h('h2', null, title), body);

export const firstSteps = () => h('pre.code', null, 'baton init          # write a team file\nbaton ui --serve    # run its agents, and this page');

export const meter = share =>
  h('span.meter', { class: share >= CONTEXT_LINE && 'over', title: `${percent(share)} of the context window` }, h('i', { style: `width:${percent(Math.min(1, share))}` }));

/** Spells out the characters that hide or reorder text, so that what is approved is what was seen. */
const visible = text => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, c => `‹U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}›`);

/** Shows a command, an output or a diff. */
export function code(text) {
  text = visible(text).replace(/\n$/, '');
  if (!/^(diff --git |--- .*\n\+\+\+ )/.test(text)) return h('pre.code', { tabindex: 0 }, text);
  const kind = line => (/^(@@|diff |--- |\+\+\+ )/.test(line) ? 'hunk' : { '+': 'added', '-': 'removed' }[line[0]]);
  return h('pre.code.diff', { tabindex: 0 }, text.split('\n').map(line => h('span', { class: kind(line) }, line + '\n')));
}

export function toast(message) {
  const el = h('div.toast', null, message);
  document.getElementById('toasts').append(el);
  setTimeout(() => el.remove(), 6000);
}
