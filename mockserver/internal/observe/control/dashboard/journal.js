// A Journal mirrors the mock's, with its requests grouped by key. A request without a key is a group of its own.
export class Journal {
  revision = 0;
  requests = new Map();
  groups = new Map();
  #instance;
  #version = 0;

  take({ instance, requests, revision, oldest }) {
    const restarted = this.#instance && this.#instance !== instance;
    this.#instance = instance;
    this.revision = restarted ? 0 : revision;
    this.#forgetBefore(restarted ? Infinity : oldest);
    if (!restarted) requests.forEach((request) => this.#put(request));
  }

  get version() {
    return this.#version;
  }

  #put(request) {
    request.at = Date.parse(request.start);
    request.group = request.key ? `${request.caller} ${request.key}` : `#${request.id}`;
    const group = this.groups.get(request.group) ?? { id: request.group, key: request.key, requests: new Map() };
    // A map keeps its order, so a group with a new request moves to the end.
    if (!this.requests.has(request.id)) this.groups.delete(group.id);
    this.groups.set(group.id, group);
    this.requests.set(request.id, request);
    group.requests.set(request.id, request);
    group.version = ++this.#version;
  }

  #forgetBefore(oldest) {
    for (const [id, request] of this.requests) {
      if (id >= oldest) return;
      const group = this.groups.get(request.group);
      this.requests.delete(id);
      group.requests.delete(id);
      group.version = ++this.#version;
      if (group.requests.size === 0) this.groups.delete(group.id);
    }
  }
}
