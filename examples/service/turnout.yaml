promptGen:
  defaultProvider: claude
  fallback: [codex, echo]
limits:
  lanes:
    prompt-gen/claude: { concurrency: 2, maxWait: 30s }
