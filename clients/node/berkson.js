// A Berkson client that knows nothing but the schema. Unlike the Python client, it trusts the server.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const schema = loadSync("berkson_api/v1/reasoner.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  enums: String,
  longs: Number,
  arrays: true,
});
const { ReasonerService } = grpc.loadPackageDefinition(schema).berkson_api.v1;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/;

/** Connect to HOST:PORT. `call("Ask", request)` resolves to the response, or rejects with `code` and `reason`. */
export function connect(address, { token, tls = false, caFile, seconds = 660 } = {}) {
  const secure = tls || caFile !== undefined;
  if (token && !secure && !LOOPBACK.test(address)) {
    throw new Error("the token would cross the network in the clear: use TLS");
  }
  const credentials = secure
    ? grpc.credentials.createSsl(caFile && readFileSync(caFile))
    : grpc.credentials.createInsecure();
  const client = new ReasonerService(address, credentials, { "grpc.max_receive_message_length": 2 ** 28 });
  const headers = grpc.Metadata.fromHttp2Headers(token ? { authorization: `Bearer ${token}` } : {});
  return {
    call: (method, request) =>
      new Promise((resolve, reject) => {
        client[method](request, headers, { deadline: Date.now() + 1000 * seconds }, (error, response) => {
          if (error) reject(Object.assign(error, { reason: error.metadata?.get("berkson-reason")[0] }));
          else resolve(response);
        });
      }),
    close: () => client.close(),
  };
}
