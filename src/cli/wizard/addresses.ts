import { withoutRoute } from "../../model/server.ts";

/** Completes what people type: "localhost:8080" means http://localhost:8080/v1. */
export function baseUrlFrom(typed: string): string | undefined {
  // A key must not travel in the clear just because the scheme was left out.
  const scheme = /^localhost\b|^[^/]+:\d/.test(typed) ? "http" : "https";
  const address = typed.includes("://") ? typed : `${scheme}://${typed}`;
  if (!/^https?:/.test(address) || !URL.canParse(address)) return undefined;
  const { origin, pathname, search } = new URL(address);
  return origin + (withoutRoute(pathname) || "/v1") + search;
}

/** From a resource's name, its endpoint or a deployment's target URI. The v1 API needs no date, and has Responses. */
export function azureFrom(typed: string): { baseUrl: string; deployment?: string } | undefined {
  const address = baseUrlFrom(/^[\w-]+$/.test(typed) ? `${typed}.openai.azure.com` : typed);
  if (!address) return undefined;
  const { origin, pathname } = new URL(address);
  return { baseUrl: `${origin}/openai/v1`, deployment: /\/deployments\/([^/]+)/.exec(pathname)?.[1] };
}
