// How each kind of step is worded. In what comes out, `kind` and `status` choose the colours, and a `flag` says what they cannot.

const note = (name, status, text) => ({ kind: 'note', name, status, text });
const noLine = () => null;
const by = step => step.by && `(by ${step.by})`;
const sentence = (...parts) => parts.filter(Boolean).join(' ');

const WORDS = {
  task: noLine, handoff: noLine, claim: noLine, instructions: noLine, hint: noLine, fanout: noLine,
  takeover: step => note('taken over', 'waiting', `by ${step.name}`),
  blocked: step => note('blocked', 'waiting', step.text),
  released: step => note('released', 'queued', step.text),
  handoff_requested: step => note('handoff requested', 'queued', step.name && `to ${step.name}`),
  follow_up: step => note('continued', 'queued', sentence(step.text, by(step))),
  message: step => note(step.message.constraint ? 'constraint from the user' : 'message from the user', 'queued', sentence(step.text, by(step))),
  branch_end: step => note('branch ended', step.status, step.text),
  run_end: step => ({ ...note(`run ${step.status}`, step.status, step.text), isProse: step.status === 'completed' }),
  retry: () => note('retried', 'queued'),
  malformed: step => note('malformed event', step.status, step.text),
  trigger: step => ({ kind: 'trigger', name: `${step.name} trigger`, status: 'waiting', text: step.text }),
  model_failure: step => ({ kind: 'model', name: 'model failed', status: step.status, text: step.text }),

  reply({ reply, status }, prompt) {
    const size = reply.context?.used || reply.usage.prompt_tokens || reply.estimate || 0, window = reply.context?.size || prompt?.window;
    return {
      kind: 'model', name: reply.model || reply.provider, status, text: reply.content, isProse: true, calls: reply.calls ?? [],
      echo: reply.provider === 'echo', size, window, share: window ? size / window : undefined,
    };
  },

  tool({ call, status }) {
    const isUnknown = status === 'cancelled' || call.result?.outcome_unknown;
    return {
      kind: 'tool', name: call.tool_name, status: isUnknown ? 'cancelled' : status, callId: call.call_id, input: call.edited_arguments ?? call.arguments,
      flag: isUnknown ? 'cut off' : status === 'failed' && 'failed', stored: Boolean(call.result?.stored),
      output: [call.result?.error, call.result?.result].filter(Boolean).join('\n') || (isUnknown && 'None came. The call may or may not have had its effect.'),
    };
  },

  approval(step) {
    const { call, approval, decision, status, text } = step;
    const name = { completed: 'approved', failed: 'denied' }[status] ?? 'approval';
    return {
      kind: 'approval', name: sentence(name, decision?.arguments && 'with edits', decision?.always && 'from now on'), status: status === 'cancelled' ? status : 'waiting',
      text: sentence([call.tool_name, text].filter(Boolean).join(': '), !decision?.expired && by(step)), input: decision?.arguments, output: approval?.preview,
    };
  },

  question: step => ({
    kind: 'approval', name: { completed: 'answered', failed: 'no answer in time' }[step.status] ?? 'question', status: step.status === 'cancelled' ? step.status : 'waiting',
    text: sentence(step.question.question, step.text && `→ ${step.text}`, step.text && by(step)),
  }),
};

/** Returns a step's line, or null if it gets none. A kind that has no words here goes by its own name. */
export const worded = (step, prompt) => (WORDS[step.kind] ? WORDS[step.kind](step, prompt) : note(step.kind, step.status, step.text));
