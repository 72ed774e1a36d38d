# Dollars for a million tokens, at each vendor's standard rate. The keys are those
# of a provider's "prices", which override these.

# platform.claude.com/docs/en/about-claude/pricing, and each model's own page.
claude-opus-5-5: { input: 4, output: 20, cacheRead: 0.20, cacheWrite: 5, cacheWrite1h: 8 }
claude-sonnet-5-5: { input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.5, cacheWrite1h: 4 }
claude-haiku-5-5:
  { input: 0.10, output: 0.50, cacheRead: 0.01, cacheWrite: 0.125, cacheWrite1h: 0.20,
    long: { above: 100000, inputFactor: 5, outputFactor: 5 } }
claude-fable-5-1: &fable-5-1 { input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.5, cacheWrite1h: 20 }
claude-mythos-5-1: *fable-5-1
claude-fable-5: &fable-5 { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5, cacheWrite1h: 20 }
claude-mythos-5: *fable-5
claude-opus-5: &opus-5 { input: 5, output: 25, cacheRead: 0.50, cacheWrite: 6.25, cacheWrite1h: 10 }
claude-opus-4-8: *opus-5
claude-opus-4-7: *opus-5
claude-opus-4-6: *opus-5
claude-opus-4-5: *opus-5
claude-sonnet-5: { input: 2, output: 10, cacheRead: 0.20, cacheWrite: 2.5, cacheWrite1h: 4 }
claude-sonnet-4-6: { input: 3, output: 15, cacheRead: 0.30, cacheWrite: 3.75, cacheWrite1h: 6 }
claude-haiku-4-5: { input: 1, output: 5, cacheRead: 0.10, cacheWrite: 1.25, cacheWrite1h: 2 }

# Each model's page under developers.openai.com/api/docs/models.
gpt-6.2-sol:
  { input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.5,
    long: &long { above: 272000, inputFactor: 2, outputFactor: 1.5 } }
gpt-6.1-terra: { input: 1, output: 5, cacheRead: 0.05, cacheWrite: 1.25, long: *long }
gpt-6-luna: { input: 0.10, output: 0.50, cacheRead: 0.01, cacheWrite: 0.125, long: *long }
gpt-5.6-luna: { input: 0.20, output: 1.20, cacheRead: 0.02, cacheWrite: 0.25, long: *long }
# Its factors for a long prompt are taken to be those of the others.
gpt-6.3-astra: { input: 8, output: 40, cacheRead: 0.40, cacheWrite: 10, long: *long }
text-embedding-3-small: { input: 0.02 }
text-embedding-3-large: { input: 0.13 }
