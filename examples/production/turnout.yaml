# Two keys under one name, with a cheap and a smart route over them. To share the
# limits and the budget among replicas, set TURNOUT_LIMITS__STORE=redis://HOST.
providers:
  first: { type: anthropic, apiKeyEnv: FIRST_KEY, maxTokens: 1000 }
  second: { type: anthropic, apiKeyEnv: SECOND_KEY, maxTokens: 1000 }
pools:
  keys: { members: [first, second] }
promptGen:
  defaultProvider: cheap
  routes:
    cheap: [keys/haiku]
    smart: [keys/opus, keys/sonnet]
limits:
  defaults: { concurrency: 16, rpm: 500, tpm: 200000, maxWait: 10s }
  spendFile: spend.json
  budgets:
    - { usd: 5, per: day }
cache: { ttl: 10m }
reload: { every: 2s }
