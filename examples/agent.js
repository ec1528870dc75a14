// An agent with a scripted model, on `pi-pleat/conversation`. It needs no pi.

import { load } from "pi-pleat/conversation";

/** @import { Block, Call, Conversation, Options, ToolResult } from "pi-pleat/conversation" */

let calls = 0;

/** @param {string} text @returns {Block} */
const say = (text) => ({ tag: "text", val: text });

/** @param {string} name @param {object} values @returns {Block} */
const use = (name, values) => ({
  tag: "call",
  val: { id: `call-${++calls}`, name, arguments: JSON.stringify(values) },
});

/** The agent's one tool. @param {Call} call @returns {ToolResult} */
function sensorLog(call) {
  const { day } = JSON.parse(call.arguments);
  const lines = Array.from({ length: 250 }, (_, n) => `day${day} probe${n} reads ${200 + ((n * 7) % 90)} kelvin`);
  return { callId: call.id, content: [{ tag: "text", val: lines.join("\n") }], isError: false };
}

/**
 * Runs one prompt to its end. A real agent would send each request to its model.
 * @param {Conversation} conversation @param {string} prompt @param {Block[]} script
 */
function run(conversation, prompt, script) {
  console.log(`> ${prompt}`);
  conversation.push({ tag: "user", val: [{ tag: "text", val: prompt }] });
  for (const block of script) {
    const { tools } = conversation.request();
    conversation.push({ tag: "response", val: { blocks: [block] } });
    for (const call of conversation.openCalls()) {
      if (tools.some(({ name }) => name === call.name)) {
        console.log(`${call.name}: ${conversation.runTool(call.id).content[0]?.val}`);
      } else {
        conversation.push({ tag: "tool-result", val: sensorLog(call) });
      }
    }
    for (const line of conversation.takeNotifications()) console.log(`(${line})`);
  }
  console.log(`${conversation.request().messages.length} messages in view\n`);
}

const pleat = load();
/** @type {Options} */
const options = { window: 64_000, thinking: "free" };
const conversation = new pleat.Conversation(options);

// The model folds a span by its stamps: the prompt is t1, and the first result t2.
run(conversation, "Check the first two days.", [
  use("sensor_log", { day: 1 }),
  use("sensor_log", { day: 2 }),
  use("fold", { since: "t2", note: "Days 1 and 2 are within range. Open: none" }),
  say("Both are fine."),
]);

// Here it never folds, so that is done for it.
const month = Array.from({ length: 28 }, (_, n) => use("sensor_log", { day: n + 3 }));
run(conversation, "Check the rest of the month.", [...month, say("The month is fine.")]);

// The records are all that has to outlive the process.
const records = conversation.takeRecords();
const restored = pleat.Conversation.restore(options, records);
console.log(`Restored ${restored.request().messages.length} messages from ${records.length} records\n`);

run(restored, "What did probe 123 read on day 4?", [
  use("recall", { query: '"day4 probe123 "' }),
  say("It read 251 kelvin."),
]);
