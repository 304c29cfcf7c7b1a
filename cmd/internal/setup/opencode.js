// Written by `baton setup`, which replaces this file, and removes it with --remove.
// It passes opencode's events to `baton hook opencode`, in the form that other assistants use.
import { spawn } from "node:child_process"

const fileTools = ["write", "edit", "multiedit", "patch", "apply_patch"]
const refused = 2

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Baton = async ({ client, directory }) => {
  /** What each session was told. @type {Map<string, Promise<string>>} */
  const openings = new Map()
  /** @type {Promise<unknown>} */
  let saving = Promise.resolve()

  /** @type {(event: object) => Promise<{status: number | null, out: string, err: string}>} */
  const hook = (event) =>
    new Promise((resolve) => {
      const result = { status: null, out: "", err: "" }
      const child = spawn("baton", ["hook", "opencode"], { cwd: directory, timeout: 10_000 })
      child.stdout.setEncoding("utf8").on("data", (text) => (result.out += text))
      child.stderr.setEncoding("utf8").on("data", (text) => (result.err += text))
      child.on("error", () => resolve(result))
      child.on("close", (status) => resolve({ ...result, status }))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ cwd: directory, ...event }))
    })

  /** @type {(id: string) => Promise<object[]>} */
  const messages = async (id) => (await client.session.messages({ path: { id } })).data ?? []

  /** @type {(id: string) => Promise<boolean>} */
  const isSubagent = async (id) => Boolean((await client.session.get({ path: { id } })).data?.parentID)

  /** @type {(id: string, name: string, failure?: string) => Promise<unknown>} */
  const save = (id, name, failure) => {
    saving = saving
      .then(async () => (await isSubagent(id)) || hook({ hook_event_name: name, session_id: id, messages: await messages(id), last_assistant_message: failure }))
      .catch(() => {})
    return saving
  }

  /** @type {(id: string, source: string) => Promise<string>} */
  const opening = async (id, source) => {
    try {
      if (await isSubagent(id)) return ""
      const { out } = await hook({ hook_event_name: "SessionStart", session_id: id, source })
      return out && JSON.parse(out).hookSpecificOutput.additionalContext
    } catch {
      return ""
    }
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return
      if (!openings.has(sessionID)) openings.set(sessionID, opening(sessionID, "startup"))
      const text = await openings.get(sessionID)
      if (text) system.push(text)
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!fileTools.includes(tool)) return
      const event = { hook_event_name: "PreToolUse", session_id: sessionID, tool_name: tool, tool_input: args }
      if ((await hook(event)).status !== refused) return
      // The messages show whether the claim is this session's own.
      const { status, err } = await hook({ ...event, messages: await messages(sessionID) })
      if (status === refused) throw new Error(err.trim())
    },
    event: async ({ event: { type, properties } }) => {
      if (type !== "session.idle" && type !== "session.status" && type !== "session.compacted") return
      const id = properties.sessionID
      if (type === "session.idle") await save(id, "Stop")
      if (type === "session.status" && properties.status.type === "retry") await save(id, "StopFailure", properties.status.message)
      if (type === "session.compacted") openings.set(id, save(id, "PreCompact").then(() => opening(id, "compact")))
    },
    dispose: async () => void (await saving),
  }
}
