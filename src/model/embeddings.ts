import { diagnose, readFailure } from "./failure.ts";
import { type Embedder, ModelError } from "./model.ts";
import { NO_USAGE } from "./reply.ts";
import { connect, type Server, type ServerAccess } from "./server.ts";

const TIMEOUT_MS = 60_000;

/** A model of the server's `/embeddings`. Ranking does without it, so nothing is tried twice. */
export function createEmbedder(name: string, server: Server): Embedder {
  let connection: Promise<ServerAccess> | undefined;
  return {
    name,
    async embed(input, signal) {
      connection ??= connect(server);
      const { client } = await connection;
      try {
        // The SDK's own choice is base64, which some servers ignore.
        const body = { model: name, input, encoding_format: "float" } as const;
        const { data, usage } = await client.embeddings.create(body, {
          signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        if (data.length !== input.length) throw new Error(`${data.length} vectors came for ${input.length} texts`);
        const vectors = data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding);
        return { vectors, tokens: usage?.prompt_tokens || undefined };
      } catch (error) {
        const { fault, cause } = diagnose(readFailure(error, server), server, name);
        throw new ModelError(fault, cause, NO_USAGE);
      }
    },
  };
}
