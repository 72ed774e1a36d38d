# Dollars for a million tokens, at each vendor's standard rate. The keys are those
# of a provider's "prices", which override these.

claude-opus-5-5: { input: 4, output: 20, cacheRead: 0.20, cacheWrite: 5, cacheWrite1h: 8 }
claude-sonnet-5-5: { input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.5, cacheWrite1h: 4 }
claude-haiku-5-5:
  { input: 0.10, output: 0.50, cacheRead: 0.01, cacheWrite: 0.125, cacheWrite1h: 0.20,
    long: { above: 100000, inputFactor: 5, outputFactor: 5 } }
