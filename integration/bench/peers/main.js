// Usage: node main.js MODE BINARY. It reads a job a line, and prints a report for each.
// Both are declared in ../client.go, with durations in nanoseconds.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { modes } from "./modes.js";

const [mode, binary] = process.argv.slice(2);
const prepare = (call) => modes[mode](call, binary);
const since = (start) => Number(process.hrtime.bigint() - start);

// timed resolves at the result, and gives the wait for the process to exit apart.
async function timed(call, run) {
  const start = process.hrtime.bigint();
  const events = run();
  let firstText;
  for (;;) {
    const { value, done } = await events.next();
    if (done) throw new Error("the SDK gave no result");
    if (value.result === undefined) {
      firstText ??= since(start);
      continue;
    }
    const answer = { text: value.result, took: call.stream ? firstText : since(start) };
    return { answer, exited: drain(events) };
  }
}

async function drain(events) {
  for await (const _ of events);
}

// oneAtATime gives each call an idle machine: no other process starts or exits beside it.
async function oneAtATime({ calls, pause }) {
  const answers = [];
  const start = process.hrtime.bigint();
  for (const call of calls) {
    const run = await prepare(call);
    await sleep(pause / 1e6);
    const { answer, exited } = await timed(call, run);
    answers.push(answer);
    await exited;
  }
  return { answers, elapsed: since(start) };
}

// concurrently keeps a call prepared for each worker, the first ones off the clock.
async function concurrently({ calls, concurrency }) {
  const prepared = calls.slice(0, concurrency).map(prepare);
  await Promise.all(prepared);
  const answers = [];
  const exits = [];
  let next = 0;

  async function work() {
    while (next < calls.length) {
      const position = next++;
      const run = await prepared[position];
      if (prepared.length < calls.length) prepared.push(prepare(calls[prepared.length]));
      const { answer, exited } = await timed(calls[position], run);
      answers[position] = answer;
      exits.push(exited);
    }
  }

  const start = process.hrtime.bigint();
  await Promise.all(Array.from({ length: concurrency }, work));
  const elapsed = since(start);
  await Promise.all(exits);
  return { answers, elapsed };
}

for await (const line of createInterface({ input: process.stdin })) {
  const job = JSON.parse(line);
  const report = job.concurrency === 1 ? await oneAtATime(job) : await concurrently(job);
  console.log(JSON.stringify(report));
}
