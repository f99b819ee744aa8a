// The official client. It takes the folder of the packages and its settings, and a step a line on stdin.
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

const load = createRequire(`${process.argv[2]}/index.js`);
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");

async function main({ command: [command, ...args], env }) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env }));
  const take = async (step) => {
    if (step.do === "list") return client.listTools();
    if (step.do !== "call") return client[step.do](step.params);
    const progress = [];
    const onprogress = (report) => progress.push(report.progress);
    const call = { name: step.name, arguments: step.arguments, _meta: step.meta };
    // It is cancelled, and sent again with no pause.
    if (step.retryAfter) await client.callTool(call, undefined, { timeout: step.retryAfter }).catch(String);
    return { ...(await client.callTool(call, undefined, { onprogress })), progress };
  };
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = await take(JSON.parse(line)).catch((error) => ({ error: String(error) }));
    console.log(JSON.stringify(reply));
  }
  await client.close();
}

main(JSON.parse(process.argv[3]));
