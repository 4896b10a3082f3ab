# plugdeck's defaults, which are built into the executable. Your own file is
# laid over them, so it needs only what differs: see docs/configuration.md.

plugins:
  # An entry's `path` without a slash is an executable beside plugdeck's own.
  # `env` grants variables beyond the minimal environment, and `models` grants
  # the model service. `whole_env` lets it read every variable when a person
  # calls it, so that it can start a server as Claude Code would.
  ops-history:
    path: plugdeck-ops-history
    env: [CLAUDE_CODE_SESSION_ID, CLAUDE_CODE_PROJECT_DIR_NAME]
  sidecar:
    path: plugdeck-sidecar
    env: [CLAUDE_CP_SIDECAR_MODEL, CMDOP_CLAUDE_DIR_PATH]
    models: true
  docs:
    path: plugdeck-docs
    env: [GOMODCACHE, GOPATH, GOROOT, GOENV, CARGO_HOME, VIRTUAL_ENV, CONDA_PREFIX]
  missions:
    path: plugdeck-missions
    env: [CONVERSATIONS_DIR, DEFAULT_TEMPERATURE, CLAUDE_CODE_SESSION_ID]
    models: true
  registry-browser:
    path: plugdeck-registry-browser
    env: [SMITHERY_API_KEY, CLAUDE_CP_SMITHERY_API_KEY]
    whole_env: true

# error, warn, info or debug. Logs go to standard error.
log_level: warn

# A plugin that has had no call for this long is stopped.
idle_timeout: 5m

# The longest that a hook keeps Claude Code waiting, up to 25s.
hook_timeout: 3s

models:
  # What all windows together may spend in a day.
  daily_limit_usd: 5
  # What they may use in a day of models whose price is unknown.
  daily_limit_tokens: 2000000
  # An answer fails after this much silence, or this much time in all.
  idle_timeout: 2m
  timeout: 10m
