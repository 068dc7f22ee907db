import { token } from "./token.js";

export const SILENT = "Threadsmith does not answer. Check that it is still running.";

/** The server's own explanation. `status` is 0 if it gave none. */
export class Refused extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** For what the browser fetches by itself. @param {string} path */
export const addressOf = (path) => `/api/${path}?token=${encodeURIComponent(token())}`;

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const headers = { authorization: `Bearer ${token()}` };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Refused(0, SILENT);
  });
  if (!response.ok) throw new Refused(response.status, await response.text());
  return response;
}

/**
 * @template Answer
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Answer>}
 */
export async function ask(path, options) {
  return (await request(path, options)).json();
}
