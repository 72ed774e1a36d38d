providers:
  claude: { textModel: claude-sonnet-5-5 }
  work: { type: claude, env: { CLAUDE_CONFIG_DIR: /srv/claude-work } }
  codex: {}
promptGen:
  defaultProvider: work
  fallback: [claude, codex]
limits:
  lanes:
    prompt-gen/work: { concurrency: 8 }
