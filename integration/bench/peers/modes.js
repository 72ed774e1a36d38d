// A mode prepares a call off the clock, and returns the function that is timed.
// That yields {} for each piece of text, and then { result }.
import { query, startup } from "@anthropic-ai/claude-agent-sdk";
import { Codex } from "@openai/codex-sdk";

export const modes = {
  async query(call, binary) {
    const options = claudeOptions(call, binary);
    return () => claudeEvents(query({ prompt: claudePrompt(call), options }));
  },

  async startup(call, binary) {
    const started = await startup({ options: claudeOptions(call, binary) });
    return () => claudeEvents(started.query(claudePrompt(call)));
  },

  async codex(call, binary) {
    const codex = new Codex({ codexPathOverride: binary, config: { instructions: call.system } });
    const thread = codex.startThread({ model: call.model, sandboxMode: "read-only", skipGitRepoCheck: true });
    return () => codexEvents(thread, call.prompt);
  },
};

function claudeOptions(call, binary) {
  return {
    pathToClaudeCodeExecutable: binary,
    systemPrompt: call.system,
    model: call.model,
    outputFormat: call.schema && { type: "json_schema", schema: call.schema },
    includePartialMessages: call.stream,
    tools: [],
    settingSources: ["user"],
    strictMcpConfig: true,
    persistSession: false,
    verbatimPrompts: true,
    extraArgs: { "safe-mode": null, "disable-slash-commands": null },
  };
}

function claudePrompt(call) {
  return call.png ? promptWithImage(call) : call.prompt;
}

async function* promptWithImage(call) {
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: call.png } };
  const content = [image, { type: "text", text: call.prompt }];
  yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
}

async function* claudeEvents(messages) {
  for await (const message of messages) {
    if (message.event?.delta?.type === "text_delta") yield {};
    if (message.type === "result") yield { result: message.result };
  }
}

// run() would also wait for the process to exit.
async function* codexEvents(thread, prompt) {
  const { events } = await thread.runStreamed(prompt);
  let text;
  for await (const event of events) {
    if (event.item?.type === "agent_message") text = event.item.text;
    if (event.type === "turn.completed") yield { result: text };
  }
}
