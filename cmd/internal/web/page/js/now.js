// What each agent at work is writing or doing.
import { h } from './dom.js';
import { dot } from './parts.js';
import { gist } from './timeline.js';

/** Only the end of a long draft is in sight. */
const MOST = 4000;

const partOf = ({ kind, name, text }) => h('p', { class: kind }, kind === 'call' && `→ ${name ?? ''} `, text.slice(-MOST));

function doing(turn) {
  const last = turn.steps.findLast(step => step.kind === 'model' || step.kind === 'tool');
  return h('p.reasoning', null, last ? `${last.name}  ${gist(last) ?? ''}` : 'Starting…');
}

/** Each box has a fixed height, so that the page does not move as a reply grows. */
export function nowPanel({ turns, drafts }) {
  const working = turns.filter(turn => turn.status === 'running');
  return working.length > 0 && h('div.now', { 'data-key': 'now' }, working.map(turn => {
    const draft = drafts.get(turn.branch.id);
    return h('section.panel', { 'data-key': turn.id },
      h('header', null, h('h2', null, dot(turn.failure ? 'failed' : 'running'), ` ${turn.agent}`, turn.branch.id !== 'main' && ` on ${turn.branch.id}`),
        h('div.aside', null, draft && 'writing')),
      h('div.draft', null, h('div', null, draft ? [...draft.values()].map(partOf) : doing(turn))));
  }));
}
