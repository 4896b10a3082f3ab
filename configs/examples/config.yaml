# An example of ~/.config/plugdeck/config.yaml. docs/configuration.md has every key.
plugins:
  registry-browser:
    enabled: false
  docs:
    options:
      sources:
        - {name: handbook, path: ~/handbook, description: Team handbook}
  sidecar:
    options:
      provider: local
  missions:
    options:
      providers: [openai, local]
models:
  daily_limit_usd: 2
  providers:
    local: {base_url: "http://127.0.0.1:8080/v1", model: qwen}
