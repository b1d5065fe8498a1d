// node ask.js HOST:PORT GRAPH QUERY, with BERKSON_TOKEN and BERKSON_CA_FILE if the service needs them.
import { connect } from "./berkson.js";

const [address, graph, query] = process.argv.slice(2);
if (!graph) {
  console.error("usage: node ask.js HOST:PORT GRAPH [QUERY]");
  process.exit(2);
}

let service;
try {
  service = connect(address, { token: process.env.BERKSON_TOKEN, caFile: process.env.BERKSON_CA_FILE });
  const answer = await service.call("Ask", { graph: { text: graph }, query: { text: query } });
  console.log(JSON.stringify(answer, null, 2));
} catch (error) {
  console.error(`error: ${JSON.stringify(error.details ?? error.message)}`);
  process.exitCode = 2;
} finally {
  service?.close();
}
