// Takes an intent, adds one to the file `count`, and asks why, with the official MCP client. Prints what it was told.
// Arguments: the folder that has the SDK, the revision, and the server's URL or "stdio". The token is in TOKEN.
import { createRequire } from "node:module";

const [sdk, revision, address] = process.argv.slice(2);
const require = createRequire(`${sdk}/`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const mode = revision === "2026-07-28" ? { pin: revision } : "legacy";
const client = new Client({ name: "fasttrunk-test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  address === "stdio"
    ? new StdioClientTransport({ command: "git", args: ["ft", "mcp"], env: process.env })
    : new StreamableHTTPClientTransport(new URL(address), {
        requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } },
      }),
);
const call = (name, args) => client.callTool({ name, arguments: args });

const tools = (await client.listTools()).tools.map((tool) => tool.name);
const taken = await call("take", { wait: 30 });
const read = await call("read", { path: "count" });
const content = `${Number(read.structuredContent.content) + 1}\n`;
const proposed = await call("propose", { message: "Count one more", files: [{ path: "count", content }] });
const why = await call("why", { path: "count", line: 1 });
const mistake = await call("read", { path: "../count" });
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, taken, proposed, why, mistake }));
await client.close();
