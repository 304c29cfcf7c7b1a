// What a run has changed, and the way to land it.
import { get, poll, post, runPath } from './api.js';
import { openRun } from './dialogs.js';
import { h, perFrame, render } from './dom.js';
import { count, ended, number } from './format.js';
import { cannotShow, heading, isLasting } from './heading.js';
import { code, runLink, toast, visible } from './parts.js';

/** In a change of more lines than this, the files start closed. */
const MOST_LINES = 2000;

const sum = (files, key) => files.reduce((total, file) => total + file[key], 0);
const tally = (added, removed) => h('span.tally', null, h('b.completed', null, `+${number(added)}`), ' ', h('b.failed', null, `−${number(removed)}`));

function landedText({ outcome, branch, commit, conflicts, repository }) {
  if (outcome === 'committed') return `Landed on ${branch} as ${commit.slice(0, 7)}, in ${repository}.`;
  if (outcome === 'conflict') return `There are conflicts in ${conflicts.join(', ')}, so nothing has changed.`;
  return commit ? `It is on ${branch} already, as ${commit.slice(0, 7)}.` : `There is nothing to land on ${branch}.`;
}

export function changesView(main, signal, id) {
  const path = runPath(id), flipped = new Set(), redraw = perFrame(draw, signal);
  let run, fault, changes, changesAt, landed, landing = false;

  async function refresh() {
    try {
      [run, fault] = [await get(path, signal), null];
      redraw();
      if (changesAt === run.updated) return;
      changes = await get(path + '/changes', signal).catch(error => (error.status === 409 ? { files: [], notes: [error.message] } : Promise.reject(error)));
      changesAt = run.updated;
    } catch (error) {
      if (isLasting(error) || (!changes && error.status)) fault = error;
      throw error;
    } finally {
      redraw();
    }
  }

  async function land(e) {
    e.preventDefault();
    if (landing) return;
    [landing, landed] = [true, null];
    redraw();
    landed = await post(path + '/land', { into: e.target.elements.into.value.trim() }).catch(error => ({ error }));
    landing = false;
    redraw();
  }

  const sendBack = () => post(path + '/continue', { text: landed.request, onto: landed.onto }).then(openRun, error => toast(error.message));

  const landForm = () => h('form.land', { 'data-key': 'land', onsubmit: land },
    h('input', { name: 'into', 'aria-label': 'Branch', placeholder: `baton/${id}`, title: 'The branch that gets the commit, such as main', spellcheck: 'false' }),
    h('button.primary', { disabled: landing }, 'Land'));

  const outcome = () => h('section.notice.landed', { 'data-key': 'landed', class: landed.error || landed.request ? 'failed' : 'completed' },
    h('p', null, landed.error?.message ?? [landedText(landed), ...(landed.notes ?? [])].join('\n')),
    landed.request && h('button', { onclick: sendBack }, 'Send it back to the team'));

  function flip(name) {
    if (!flipped.delete(name)) flipped.add(name);
    redraw();
  }

  function filePanel(file, startsOpen) {
    const isOpen = startsOpen !== flipped.has(file.path);
    return h('section.panel.file', { 'data-key': `file ${file.path}` },
      h('button', { 'aria-expanded': String(isOpen), onclick: () => flip(file.path) },
        h('code', null, visible(file.path)), h('span.tag', null, file.kind), file.binary ? h('small', null, 'binary') : tally(file.added, file.removed)),
      isOpen && file.patch && code(file.patch.replace(/^index \w+\.\.\w+.*\n/m, '')));
  }

  function body({ files, notes }) {
    const added = sum(files, 'added'), removed = sum(files, 'removed'), canLand = ended(run.status) && files.length > 0;
    return [
      h('div.summary', { 'data-key': 'summary' },
        h('div', null, h('h2', null, files.length ? [count(files.length, 'file'), ' ', tally(added, removed)] : 'No changes'),
          h('small', null, canLand ? 'Land commits them on the server’s machine, on a branch of their own or an existing one that you name. It runs no check, and pushes nothing.'
            : !ended(run.status) && 'So far. A run can land once it has ended.')),
        canLand && landForm()),
      landed && outcome(),
      notes.length > 0 && h('section.notice.waiting', { 'data-key': 'notes' }, h('p', null, notes.join('\n'))),
      files.map(file => filePanel(file, added + removed <= MOST_LINES)),
    ];
  }

  function draw() {
    if (fault) return render(main, cannotShow(fault));
    if (!run) return;
    document.title = `Changes · ${run.title || id} · Baton`;
    render(main, h('div.page', { 'data-key': 'changes' }, heading(run, 'Changes'), changes && body(changes)));
  }

  poll(refresh, 2000, signal);
  return { Escape: () => (location.hash = runLink(id)) };
}
