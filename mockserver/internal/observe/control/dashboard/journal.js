/** @import { Changes, Summary } from "./types.js" */

/** @typedef {Summary & {at: number, group: string, version: number}} Entry */
/** @typedef {{id: string, requests: Map<number, Entry>, version: number}} Group */

/** A Journal mirrors the mock's, with its requests grouped by key. A request without a key is a group of its own. */
class Journal {
  revision = 0;
  /** Grows with each change. */
  version = 0;
  /** @type {Map<number, Entry>} */
  requests = new Map();
  /** @type {Map<string, Group>} */
  groups = new Map();
  #instance = "";

  /** @param {Changes} changes */
  take({ instance, requests, revision, oldest }) {
    const restarted = this.#instance && this.#instance !== instance;
    this.#instance = instance;
    this.revision = restarted ? 0 : revision;
    this.#forgetBefore(restarted ? Infinity : oldest);
    if (restarted) return;
    for (const request of requests) this.#put(request);
  }

  /**
   * inGroup returns a group's requests in the order in which they came.
   * @param {string} id
   */
  inGroup(id) {
    return [...(this.groups.get(id)?.requests.values() ?? [])].sort((a, b) => a.at - b.at || a.id - b.id);
  }

  /** @param {Summary} request */
  #put(request) {
    const id = request.key ? `${request.caller} ${request.key}` : `#${request.id}`;
    const entry = { ...request, at: Date.parse(request.start), group: id, version: ++this.version };
    const group = this.groups.get(id) ?? { id, requests: new Map(), version: 0 };
    // A map keeps its order, so a group with a new request moves to the end.
    if (!this.requests.has(entry.id)) this.groups.delete(id);
    this.groups.set(id, group);
    this.requests.set(entry.id, entry);
    group.requests.set(entry.id, entry);
    group.version = this.version;
  }

  /** @param {number} oldest */
  #forgetBefore(oldest) {
    for (const [id, request] of this.requests) {
      const group = this.groups.get(request.group);
      if (id >= oldest || !group) return;
      this.requests.delete(id);
      group.requests.delete(id);
      group.version = ++this.version;
      if (group.requests.size === 0) this.groups.delete(group.id);
    }
  }
}

export const journal = new Journal();
