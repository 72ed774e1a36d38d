# The plan first, which costs nothing. Then the API, and last a local model.
providers:
  claude: {}
  anthropic: { model: claude-sonnet-5-5 }
  local: { type: openai, preset: ollama, model: qwen3 }
promptGen:
  defaultProvider: claude
  fallback: [anthropic, local]
