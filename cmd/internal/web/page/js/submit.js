// The form that starts a run, from a task or from a handoff document.
import { get, post, repeatable } from './api.js';
import { formDialog, openRun } from './dialogs.js';
import { handoffDocument, sectionsOf } from './document.js';
import { h, render } from './dom.js';
import { field, firstSteps } from './parts.js';

const FORMS = { json: 'JSON', markdown: 'Markdown', handoffkit: 'HandoffKit' };

/** Any text can be read as Markdown. It passes for a handoff if it has headings, and fills a field that a mere task would not. */
const isHandoff = (text, { form, state }) =>
  form !== 'markdown' || (/^(#{1,6} |\*\*|[-=]{3})/m.test(text) && sectionsOf({ state, before: null }).some(({ title }) => title !== 'Current state' && title !== 'Notes'));

/** Unlike file.text(), this heeds the mark of UTF-16. */
const textOf = file => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
  reader.readAsText(file);
});

/** The box for the task. Once a document is pasted or dropped in it, it shows how that was read. */
function taskBox() {
  const box = h('textarea', {
    name: 'task', rows: 5, required: true, autofocus: true, placeholder: 'What should the team do?',
    oninput(e) {
      if (!box.value) origin = choice = undefined;
      else if (['insertFromPaste', 'insertFromDrop'].includes(e.inputType)) origin ??= 'paste';
      reread();
    },
  });
  const picker = h('input', { type: 'file', hidden: true, onchange: () => load(picker.files[0]) });
  const shown = h('div.reading');
  let origin, choice, latest = { text: '' }, reading;

  async function load(file) {
    if (!file) return;
    try {
      box.value = await textOf(file);
    } catch (error) {
      return render(shown, h('p.fault', null, `${file.name}: ${error.message}`));
    }
    [origin, choice] = ['file', undefined];
    box.dispatchEvent(new Event('input', { bubbles: true }));
  }

  function reread() {
    const text = box.value;
    const asked = origin ? post('/read/handoff', { text }) : Promise.resolve();
    reading = asked.then(doc => ({ text, doc }), error => ({ text, error })).then(result => {
      if (text !== box.value) return;
      latest = result;
      draw();
    });
  }

  const wanted = () => choice ?? (origin === 'file' || Boolean(latest.doc && isHandoff(latest.text, latest.doc)));

  function choose(e) {
    choice = e.target.checked;
    draw();
  }

  function draw() {
    const { doc, error } = latest;
    render(shown, (doc || error) && [
      h('label.check', { 'data-key': String(wanted()) }, h('input', { type: 'checkbox', checked: wanted(), onchange: choose }),
        doc ? `Read it as a ${FORMS[doc.form]} handoff` : 'Read it as a handoff'),
      error && h('p.fault', null, `It cannot be read as a handoff: ${error.message}`),
      doc && wanted() && h('div.panel', null, handoffDocument(doc, sectionsOf(doc), 'As it was read'),
        doc.remarks && h('ul.remarks', null, doc.remarks.map(remark => h('li', null, remark)))),
    ]);
  }

  function drop(e) {
    if (!e.dataTransfer.types.includes('Files')) return;
    e.preventDefault();
    if (e.type === 'drop') load(e.dataTransfer.files[0]);
  }

  return {
    el: h('div.stack', { ondragover: drop, ondrop: drop },
      h('small', null, 'To start from a handoff, paste or drop it below, or ', h('button.link', { type: 'button', onclick: () => picker.click() }, 'choose its file'), '.'),
      picker, field('Task', '', box), shown),
    /** Returns the task or the state, as a submission has them. */
    async value() {
      if (latest.error) reread();
      await reading;
      if (latest.error && (wanted() || latest.error.status !== 400)) throw latest.error;
      return wanted() ? { state: latest.doc.state } : { task: box.value };
    },
  };
}

/** It opens before the teams are known, so that no key is lost. */
export function submitDialog() {
  const task = taskBox(), withId = repeatable();
  const team = h('select', { name: 'team' }), advice = h('div.stack');

  async function loadTeams() {
    const teams = [...new Set((await get('/queues')).map(q => q.team))];
    render(team, teams.map(name => h('option', { 'data-key': name }, name)));
    render(advice, !teams.length && [h('p', null, 'No team is registered yet. Write a team file, and start its agents:'), firstSteps()]);
  }

  formDialog({
    key: 'submit', title: 'New run', verb: 'Start run',
    body: [
      field('Team', '', team), advice, task.el,
      field('Constraints', 'One a line. Every agent gets them word for word.', h('textarea', { name: 'constraints', rows: 2 })),
    ],
    async act({ constraints }) {
      if (!team.value) await loadTeams();
      const lines = constraints.split('\n').map(line => line.trim()).filter(Boolean);
      openRun(await post('/runs', withId({ team: team.value, ...(await task.value()), constraints: lines })));
    },
  });
  if (team.isConnected) loadTeams().catch(error => render(advice, h('p.fault', null, error.message)));
}
