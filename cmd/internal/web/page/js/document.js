// A handoff document, with what is new since the handoff before it.
import { h } from './dom.js';

const plain = text => text;
const mono = text => h('code', null, text);
const explained = (text, why, by) => [text, (why || by) && h('small', null, [why, by && `— ${by}`].filter(Boolean).join(' '))];
const one = text => (text ? [text] : []);

/** Each section has a title, its items in a state, and how one is shown. */
const SECTIONS = [
  ['Current state', s => one(s.summary), plain],
  ['Next actions', s => s.next_steps, plain],
  ['Key decisions', s => s.decisions, d => explained(d.decision ?? d, d.rationale, d.by)],
  ['Constraints', s => s.constraints, plain],
  ['Completed', s => s.completed, plain],
  ['Pending', s => s.pending, plain],
  ['What failed', s => s.errors, plain],
  ['Risks', s => s.risks, plain],
  ['Important files', s => s.important_files, mono],
  ['Files written', s => s.evidence?.written, mono],
  ['Commands run', s => s.evidence?.commands, c => explained(mono(c.command), `exit ${c.exit_code}`)],
  ['Notes', s => s.notes, n => (n.title ? explained(n.title, n.text) : n.text)],
  ['Retired', s => s.retired, r => explained(h('s', null, r.item), r.why, r.by)],
  ['Plan', s => one(s.plan), mono],
  ['Metadata', s => Object.entries(s.metadata ?? {}), ([key, value]) => mono(`${key}: ${JSON.stringify(value)}`)],
];

/** Returns the sections that have items, each item with whether it is new. */
export function sectionsOf({ state, before }) {
  return SECTIONS.map(([title, itemsOf, show]) => {
    const old = before && new Set((itemsOf(before) ?? []).map(item => JSON.stringify(item)));
    return { title, show, items: (itemsOf(state) ?? []).map(item => ({ item, isNew: old?.has(JSON.stringify(item)) === false })) };
  }).filter(section => section.items.length);
}

/** With no caption, it says who hands over to whom, and why. */
export function handoffDocument({ state }, sections, caption) {
  return h('div.document', null,
    h('div.route', null,
      caption ? h('b', null, caption) : [h('b', null, state.from_agent), ' → ', h('b', null, state.to_agent)],
      state.phase && h('span.tag', null, state.phase), !caption && state.reason && h('p', null, state.reason)),
    state.task && h('section', null, h('h3', null, 'Task'), h('ul', null, h('li', null, state.task))),
    sections.map(({ title, items, show }) => h('section', null, h('h3', null, title),
      h('ul', null, items.map(({ item, isNew }) => h('li', { class: isNew && 'new' }, isNew && h('span.flag', null, 'new'), show(item)))))));
}
