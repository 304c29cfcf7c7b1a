// The top of a run's views.
import { standing } from './crew.js';
import { h } from './dom.js';
import { ago, cost, elapsed, number, short, tokens } from './format.js';
import { badge, empty, figure, runLink } from './parts.js';
import { listLink } from './runs.js';

export function heading(run, view, actions) {
  const { usage } = run, { tone, label, note } = standing(run);
  const tab = (name, href) => h('a', { href, 'aria-current': name === view && 'page' }, name);
  return h('header.heading', { 'data-key': 'heading' },
    h('div.title', null,
      h('p.crumbs', null, h('a', { href: listLink }, 'Runs'), ' / ', h('code', null, run.id), ` · team ${run.team} · started ${ago(run.created)}`),
      h('div', null, h('h1', null, run.title || 'No task'), badge(tone, run.status === 'completed' && note ? `${label}, but ${note}` : label))),
    h('dl.figures', null, figure('Hops', run.hops), figure('Time', elapsed(run)),
      figure('Tokens', short(tokens(usage)), `${number(usage.prompt_tokens)} prompt, ${number(usage.completion_tokens)} completion`),
      figure('Cost', cost(usage.cost), usage.cost ? null : 'Give the provider a price in the team file to see cost')),
    h('div.views', null, h('nav', { 'aria-label': 'Views of the run' }, tab('Story', runLink(run.id)), tab('Changes', runLink(run.id) + '/changes')),
      h('div.actions', null, actions)));
}

/** Reports whether a failure to read a run will last, unlike one of the connection. */
export const isLasting = error => [400, 404].includes(error.status);
export const cannotShow = error => empty('This run cannot be shown', h('p', null, error.message), h('a', { href: listLink }, 'Back to the runs'));
