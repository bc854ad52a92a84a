// Drives the official client: node official.mjs URL < plan.json
// The plan is a list of {say, approved}; each gets a thread of its own. Prints how each ended.
import { readFileSync } from "node:fs";
import { HttpAgent } from "@ag-ui/client";

console.warn = () => {};
const ends = [];
for (const { say, approved } of JSON.parse(readFileSync(0, "utf8"))) {
  const agent = new HttpAgent({ url: process.argv[2] });
  agent.addMessage({ id: "user", role: "user", content: say });
  await agent.runAgent();
  if (agent.pendingInterrupts.length) {
    const answer = ({ id }) => ({ interruptId: id, status: "resolved", payload: { approved } });
    await agent.runAgent({ resume: agent.pendingInterrupts.map(answer) });
  }
  ends.push({ messages: agent.messages, state: agent.state });
}
console.log(JSON.stringify(ends));
