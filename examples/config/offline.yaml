# With one instance listed, it is the default.
providers:
  echo: { answer: ok }
