// The page's copy of a run's timeline, behind the graph, the steps and the documents. The server says what changed. No DOM.
import { tokens } from './format.js';
import { worded } from './words.js';

/** The threshold of a turn whose prompt names none, as in the logs of the first release. */
const USUAL_THRESHOLD = 0.8;

const times = ({ start, end }) => ({ start: Date.parse(start), end: end && Date.parse(end) });

/**
 * A turn has the `state` that it received, the state `before` that, and the `parents` that it came from.
 * While it runs, its `failure` is the error of its last model call, if that failed.
 * The `finish` of a run has the same shape. The `groups` of a branch are the children of each of its fan-outs.
 */
export function runModel() {
  const main = { id: 'main', groups: new Map() };
  const branches = new Map([[main.id, main]]), turnsById = new Map(), withState = new Map(), lines = new Map(), failures = [];
  const turnsOf = ids => (ids ?? []).map(id => turnsById.get(id)).filter(Boolean);
  const documentOf = step => ({ state: step.state, before: withState.get(step.before)?.state });

  function takeBranch({ id, label, parent, started_by: fanout }) {
    const branch = { id, label, groups: new Map() }, { groups } = branches.get(parent);
    branches.set(id, branch);
    if (!groups.has(fanout)) groups.set(fanout, []);
    groups.get(fanout).push(branch);
  }

  function takeTurn(turn) {
    if (!turn.id) return; // a broken branch, with no handoff
    if (!turnsById.has(turn.id)) addTurn(turn);
    Object.assign(turnsById.get(turn.id), times(turn), { status: turn.status, claimed: turn.claimed, tokens: tokens(turn.usage), cost: turn.usage.cost });
  }

  function addTurn({ id, branch, agent, cause, from }) {
    const turn = {
      id, branch: branches.get(branch), agent, cause, parents: turnsOf(from), steps: [], status: null, prompt: null,
      ...documentOf(withState.get(String(id))),
      get threshold() {
        return this.prompt?.threshold ?? USUAL_THRESHOLD;
      },
      get failure() {
        const last = this.status === 'running' && this.steps.findLast(step => step.kind === 'model');
        return last?.status === 'failed' && last.text;
      },
    };
    turnsById.set(id, turn);
    // Hops are numbered in the order of the log, and parallel branches may arrive in another.
    const { turns } = model, at = turns.findLastIndex(other => other.id < id) + 1;
    turns.splice(at, 0, turn);
    for (let i = at; i < turns.length; i++) turns[i].hop = i + 1;
  }

  function takeStep(step) {
    model.forkOf ??= step.fork_of;
    if (step.kind === 'reply') model.drafts.delete(step.branch);
    if (step.kind === 'run_end' && step.status === 'failed') failures.push(step);
    const turn = turnsById.get(step.turn);
    if (!turn) return;
    if (step.kind === 'retry') turn.retried = true;
    turn.prompt ??= step.prompt;
    const words = worded(step, turn.prompt);
    if (!words) return;
    if (!lines.has(step.id)) {
      lines.set(step.id, { id: step.id });
      turn.steps.push(lines.get(step.id));
    }
    Object.assign(lines.get(step.id), times(step), words);
    if (words.share) turn.share = Math.max(turn.share ?? 0, words.share);
  }

  const finishOf = step => ({ id: 'end', stepId: step.id, branch: main, status: step.status, parents: turnsOf(step.from), end: Date.parse(step.end), ...documentOf(step) });

  const model = {
    main, turns: [], finish: null, forkOf: null,
    /** For each branch, the parts of the reply that is being written. */
    drafts: new Map(),
    get pastFailures() {
      return failures.filter(step => step.id !== this.finish?.stepId);
    },
    get nodes() {
      return this.finish ? [...this.turns, this.finish] : this.turns;
    },
    hear({ branch, kind, call, tool_name: name, text, gap }) {
      if (kind === 'restart') return this.drafts.delete(branch);
      const parts = this.drafts.get(branch) ?? new Map(), part = parts.get(kind + call) ?? { kind, text: '' };
      part.name ??= name;
      part.text += (gap ? '…' : '') + text;
      this.drafts.set(branch, parts.set(kind + call, part));
    },
    take(change) {
      const changed = [...(change.steps ?? []), ...(change.cut_off ?? [])];
      for (const step of changed) if (step.state) withState.set(step.id, step);
      change.branches?.forEach(takeBranch);
      change.turns?.forEach(takeTurn);
      changed.forEach(takeStep);
      this.finish = change.end ? finishOf(withState.get(change.end)) : null;
    },
  };
  return model;
}
