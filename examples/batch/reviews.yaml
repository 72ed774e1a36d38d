version: 1
name: reviews
defaults:
  input: { system: { $file: style.txt } }
  params: { maxTokens: 200 }
items:
  - itemsFrom: reviews.csv
    id: "summary-{{id}}"
    input: { prompt: "Sum up this review: {{text}}" }
  - id: report
    input:
      prompt:
        $join: ["What do these share?\n", { $ref: summary-1 }, "\n", { $ref: summary-2 }]
