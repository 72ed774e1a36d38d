# The hosts that "preset" can name. A key that is left out is false, empty or 0.
#
#   baseUrl, apiKeyEnv, model, embedModel   the defaults of those settings
#   domains              where apiKeyEnv holds, for a host with a URL for each customer
#   keyHeader            takes the key, in place of "Authorization: Bearer"
#   vendor               whose own models it serves
#   openModels           it serves models that anyone may run, under any name
#   everyVendor          it takes any vendor/model, and reports each call's cost
#   dottedIds            it takes any vendor.model
#   local                people run it themselves, so on this machine it is free
#   oneModel             it answers with the model that it has loaded, whatever is named
#   responses            it has the Responses API
#   responsesViaChat     there it takes a schema as in Chat Completions, and reports no token limit
#   maxCompletionTokens  that is its name for max_tokens
#   noStreamOptions      it refuses stream_options
#   callIdLength         its tool call ids are exactly so many letters and digits
#   wantsThought         it refuses earlier tool calls without reasoning_content
#   wantsSignature       it refuses earlier tool calls without a thought signature
#   noSchemas            it has no json_schema format, so a schema is asked for in words
#   noImages, noStops, noEffort   it has no images, stop sequences, or reasoning_effort
#   noForcedTools        it has no tool choice but "auto"
#   noNamedTool          its tool choice cannot name a tool
#   effortModels         only the models whose ids begin so take an effort
#   effortOff            its effort for reasoning "off", if not "low"
#   mostStops            the most stop sequences
#   embedBatch, embedBytes   the most texts, and bytes, in one request. No embedBatch: no embeddings.
#   packedVectors        it sends vectors in base64
#
# Each comment names what was read, and what was not found there. An embedBatch of
# 32 is a cautious choice where no limit was found.

# developers.openai.com/api/docs/models, and the API reference in openai/openai-go.
# Of the models that it recommends, only this one calls tools on Chat Completions.
openai:
  baseUrl: https://api.openai.com/v1
  apiKeyEnv: OPENAI_API_KEY
  model: gpt-6-luna
  vendor: openai
  responses: true
  maxCompletionTokens: true
  mostStops: 4
  embedModel: text-embedding-3-small
  embedBatch: 2048
  embedBytes: 300000
  packedVectors: true

# No page: the integration tests run the server. They make no tool calls, so
# noNamedTool is a precaution.
llama.cpp:
  baseUrl: http://127.0.0.1:8080/v1
  openModels: true
  local: true
  oneModel: true
  responsesViaChat: true
  responses: true
  noNamedTool: true
  embedBatch: 32

# docs.ollama.com/api/openai-compatibility, which lists tool_choice as missing.
ollama:
  baseUrl: http://127.0.0.1:11434/v1
  openModels: true
  local: true
  responses: true
  noForcedTools: true
  effortOff: none
  embedBatch: 32

# docs.vllm.ai/en/latest/serving/online_serving/openai_compatible_server.html, for the
# URL and the endpoints. Nothing was found on single parameters.
vllm:
  baseUrl: http://127.0.0.1:8000/v1
  openModels: true
  local: true
  responses: true
  embedBatch: 32

# lmstudio.ai/docs/developer/api-changelog for Responses, and its bug tracker for the
# URL and the tool choice. No page was found on other parameters, or on embeddings.
lmstudio:
  baseUrl: http://127.0.0.1:1234/v1
  openModels: true
  local: true
  responses: true
  noNamedTool: true
  embedBatch: 32

# openrouter.ai/docs/api_reference/streaming, and the API reference in
# OpenRouterTeam/go-sdk.
openrouter:
  baseUrl: https://openrouter.ai/api/v1
  apiKeyEnv: OPENROUTER_API_KEY
  everyVendor: true
  responses: true
  mostStops: 4
  embedBatch: 32

# ai.google.dev/gemini-api/docs/openai, for the URL and the key. The signature and the
# batch are from users' reports. Nothing was found on Responses or the stop limit.
gemini:
  baseUrl: https://generativelanguage.googleapis.com/v1beta/openai
  apiKeyEnv: GEMINI_API_KEY
  vendor: google
  wantsSignature: true
  mostStops: 5
  embedBatch: 100

# The API reference in groq/groq-python, which does not cover Responses. Only some
# models have json_schema. No model for embeddings was found.
groq:
  baseUrl: https://api.groq.com/openai/v1
  apiKeyEnv: GROQ_API_KEY
  openModels: true
  responses: true
  maxCompletionTokens: true
  effortModels: [openai/gpt-oss]
  mostStops: 4

# The API reference in mistralai/client-python, which has no stream_options. Users
# report that a few models take the efforts "none" and "high", and the rest refuse any.
# Nothing was found on the ids of tool calls.
mistral:
  baseUrl: https://api.mistral.ai/v1
  apiKeyEnv: MISTRAL_API_KEY
  model: mistral-large-latest
  vendor: mistral
  noStreamOptions: true
  callIdLength: 9
  noEffort: true
  embedModel: mistral-embed
  embedBatch: 32

# api-docs.deepseek.com/guides/thinking_mode, for the efforts and Responses. Its models
# think by default, and users report that they then refuse a forced tool call. Nothing
# was found on json_schema, images or the stop limit.
deepseek:
  baseUrl: https://api.deepseek.com
  apiKeyEnv: DEEPSEEK_API_KEY
  vendor: deepseek
  responses: true
  wantsThought: true
  noSchemas: true
  noImages: true
  noForcedTools: true
  mostStops: 16

# docs.x.ai/docs/guides/reasoning: reasoning models refuse stop sequences, and most an
# effort. That grok-4.3 takes one is from users' reports. No page was found for the URL.
xai:
  baseUrl: https://api.x.ai/v1
  apiKeyEnv: XAI_API_KEY
  vendor: xai
  responses: true
  noStops: true
  effortModels: [grok-4.3, grok-latest]

# docs.together.ai/docs/inference/openai-compatibility, and togethercomputer/openapi,
# which has no Responses and does not mention stream_options.
together:
  baseUrl: https://api.together.ai/v1
  apiKeyEnv: TOGETHER_API_KEY
  openModels: true
  embedBatch: 32

# learn.microsoft.com/en-us/azure/foundry-classic/openai/api-version-lifecycle for the
# v1 endpoint, and openai/openai-go for the header. The limits are taken to be OpenAI's.
# Only the first domain was confirmed.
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

# docs.aws.amazon.com/bedrock/latest/userguide/inference-responses-api.html, and
# openai/openai-go for the variable. Nothing was found on single parameters. It has no
# domains, as anyone can have a host under amazonaws.com.
bedrock:
  baseUrl: https://bedrock-runtime.us-east-1.amazonaws.com/openai/v1
  apiKeyEnv: AWS_BEARER_TOKEN_BEDROCK
  dottedIds: true
  openModels: true
  responses: true
  maxCompletionTokens: true
