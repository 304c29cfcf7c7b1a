team: shop
protocol: hybrid_min
workspace: per_run
sandbox: required
prepare: npm ci
caches: [/var/cache/npm]
allow_commands: ["rm -rf dist"]
coordinator: checker
providers:
  default:
    type: openai
    base_url: ${BATON_TEST_URL:-https://models.example/v1}
    model: "4.10"
    fallbacks: [small]
    api_key_env: SHOP_KEY
    tool_mode: json
    api: responses
    reasoning_effort: low
    context_window: 128000
    max_output_tokens: 4096
    temperature: 0
    timeout: 90s
    price: {input: 0.25, output: 2}
  canned: {type: script, file: replies.yaml, price: {input: 0, output: 0}}
agents:
  - name: planner
    role: Plan the work. Keep ${HOME} as it is.
    tools: [read_file, tickets]
    requires: [decisions, next_steps]
    fan_out: [builder]
  - name: builder
    role: |
      Build it.
      Then test it.
    provider: canned
    tools: [write_file, run_command]
    require_approval: [run_command]
    owns: ["src/**", docs/]
    on_error: planner
  - name: checker
    command: [./check.sh, --retries, 3]
    input: markdown
    env: [NPM_TOKEN]
    require_approval: true
    handoffs: [builder, human]
    finish: true
  - name: human
    external: true
mcp_servers:
  tickets:
    url: https://tickets.example/mcp
    headers: {X-Team: shop}
  files: {command: [file-server, --stdio], env: [FILES_TOKEN]}
conflict_zones:
  - {path: CHANGELOG.md, rule: append_only}
triggers: {context: 0.7, errors: 0}
limits: {max_hops: 0, max_steps: 20, max_tokens: 2000000, max_cost: 1.5, run_timeout: 1d12h, wait_timeout: 2h}
