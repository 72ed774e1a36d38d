# The hosts that "preset" can name. A key that is left out is false, empty or 0.
#
#   baseUrl, apiKeyEnv, model, embedModel   the defaults of those settings
#   domains              where apiKeyEnv holds, for a host with a URL for each customer
#   keyHeader            takes the key, in place of "Authorization: Bearer"
#   vendor               whose own models it serves
#   openModels           it serves models that anyone may run, under any name
#   everyVendor          it takes any vendor/model, and reports each call's cost
#   local                people run it themselves, so on this machine it is free
#   oneModel             it answers with the model that it has loaded, whatever is named
#   responses            it has the Responses API
#   maxCompletionTokens  that is its name for max_tokens
#   noStreamOptions      it refuses stream_options
#   callIdLength         its tool call ids are exactly so many letters and digits
#   noSchemas            it has no json_schema format, so a schema is asked for in words
#   noImages, noForcedTools, noEffort   it has no images, forced tool choice, or reasoning_effort
#   effortOff            its effort for reasoning "off", if not "low"
#   mostStops            the most stop sequences
#   embedBatch, embedBytes   the most texts, and bytes, in one request. No embedBatch: no embeddings.
#   packedVectors        it sends vectors in base64

openai:
  baseUrl: https://api.openai.com/v1
  apiKeyEnv: OPENAI_API_KEY
  model: gpt-6.1-sol
  vendor: openai
  responses: true
  maxCompletionTokens: true
  mostStops: 4
  embedModel: text-embedding-3-small
  embedBatch: 2048
  embedBytes: 300000
  packedVectors: true

llama.cpp:
  baseUrl: http://127.0.0.1:8080/v1
  openModels: true
  local: true
  oneModel: true
  responses: true
  embedBatch: 32

ollama:
  baseUrl: http://127.0.0.1:11434/v1
  openModels: true
  local: true
  responses: true
  noForcedTools: true
  effortOff: none
  embedBatch: 32

vllm:
  baseUrl: http://127.0.0.1:8000/v1
  openModels: true
  local: true
  responses: true
  embedBatch: 32

lmstudio:
  baseUrl: http://127.0.0.1:1234/v1
  openModels: true
  local: true
  responses: true
  embedBatch: 32

openrouter:
  baseUrl: https://openrouter.ai/api/v1
  apiKeyEnv: OPENROUTER_API_KEY
  everyVendor: true
  responses: true
  embedBatch: 32

gemini:
  baseUrl: https://generativelanguage.googleapis.com/v1beta/openai
  apiKeyEnv: GEMINI_API_KEY
  vendor: google
  mostStops: 5
  embedBatch: 100

groq:
  baseUrl: https://api.groq.com/openai/v1
  apiKeyEnv: GROQ_API_KEY
  openModels: true
  responses: true
  maxCompletionTokens: true
  mostStops: 4

mistral:
  baseUrl: https://api.mistral.ai/v1
  apiKeyEnv: MISTRAL_API_KEY
  vendor: mistral
  noStreamOptions: true
  callIdLength: 9
  embedModel: mistral-embed
  embedBatch: 32

deepseek:
  baseUrl: https://api.deepseek.com
  apiKeyEnv: DEEPSEEK_API_KEY
  vendor: deepseek
  noSchemas: true
  mostStops: 16

xai:
  baseUrl: https://api.x.ai/v1
  apiKeyEnv: XAI_API_KEY
  vendor: xai
  responses: true

together:
  baseUrl: https://api.together.xyz/v1
  apiKeyEnv: TOGETHER_API_KEY
  openModels: true
  embedBatch: 32

azure:
  domains: [openai.azure.com, services.ai.azure.com, cognitiveservices.azure.com]
  apiKeyEnv: AZURE_OPENAI_API_KEY
  keyHeader: api-key
  vendor: openai
  responses: true
  maxCompletionTokens: true
  mostStops: 4
  embedBatch: 2048
  embedBytes: 300000
  packedVectors: true

bedrock:
  apiKeyEnv: AWS_BEARER_TOKEN_BEDROCK
  openModels: true
  responses: true
  maxCompletionTokens: true
