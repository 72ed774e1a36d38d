// Starts the Portkey gateway, and prints its URL as "turnout serve --json" does.
import { Server } from "node:net";

// It has no setting for its address, and would listen on all of them.
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    console.log(JSON.stringify({ url: `http://127.0.0.1:${this.address().port}` }));
  });
};

process.argv.push("--headless");
await import("@portkey-ai/gateway/build/start-server.js");
