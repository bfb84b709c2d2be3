// Written by `sidewire init --opencode`. To take it out, run `sidewire init --undo`.
// It passes OpenCode's events to `sidewire hook`, and the replies back. sidewire decides the rest.
import { spawn, spawnSync } from "node:child_process"

const programs = @PROGRAMS@
const EVENTS = /^(session\.(idle|error)|(permission|question)\.(asked|replied|rejected))$/

export const Sidewire = async ({ client, directory }) => {
  const options = { env: { ...process.env, OPENCODE_PID: String(process.pid) }, encoding: "utf8" }
  const parents = new Map() // of each subagent's session
  const prompts = new Map() // the last one of each other session
  const root = (id) => (parents.has(id) ? root(parents.get(id)) : id)

  const event = (hook, id, data) => JSON.stringify({
    client: "opencode", hook, data, cwd: directory, subcommand: process.argv[2],
    session_id: root(id), agent_id: parents.has(id) ? id : undefined,
  })
  const call = (...what) => {
    const ran = spawnSync(programs.sidewire, ["hook", "event", "--if-set-up"], { ...options, input: event(...what) })
    return ran.stdout ? JSON.parse(ran.stdout).hookSpecificOutput : undefined
  }
  const wait = (id) => {
    const waiter = spawn(programs.sidewire, ["hook", "wake"], { ...options, stdio: ["pipe", "ignore", "pipe"] })
    let text = ""
    waiter.stderr.setEncoding("utf8").on("data", (part) => (text += part))
    waiter.on("error", () => {}).stdin.on("error", () => {}).end(event("session.idle", id))
    waiter.on("close", (code) => {
      // Without the agent of its last prompt, a session in Plan would go on in Build.
      const { agent, model } = prompts.get(id)
      if (code === 2) client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } })
    })
  }

  if (!call("load")) return {}
  return {
    config: async (config) => {
      if (programs.server) (config.mcp ??= {}).sidewire ??= { type: "local", command: [programs.server] }
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = root(sessionID)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const isFirst = !parents.has(sessionID) && !prompts.has(sessionID)
      if (!parents.has(sessionID)) prompts.set(sessionID, message)
      for (const hook of isFirst ? ["session.start", "chat.message"] : ["chat.message"]) {
        const text = call(hook, sessionID)?.additionalContext
        const id = `${parts.at(-1)?.id ?? "prt_"}s`
        if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
      }
    },
    "tool.execute.before": async (input, { args }) => {
      const refusal = call("tool.execute.before", input.sessionID, { ...input, args })?.permissionDecisionReason
      if (refusal) throw new Error(refusal)
    },
    "tool.execute.after": async ({ sessionID, callID }, output) => {
      const text = call("tool.execute.after", sessionID, { callID })?.additionalContext
      if (text && output.content) output.content.push({ type: "text", text })
      else if (text) output.output += `\n\n${text}`
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      if (EVENTS.test(type)) call(type, properties.sessionID, properties)
      if (type === "session.idle" && prompts.has(properties.sessionID)) wait(properties.sessionID)
    },
    dispose: async () => prompts.forEach((_, id) => call("dispose", id)),
  }
}
