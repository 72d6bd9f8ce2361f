/** Starts a mock. Without a document it serves the bundled APIs. */
export function startMock(options?: MockOptions): Promise<RunningServer>;

/** Starts a proxy in front of a real API. */
export function startProxy(upstream: string, options?: StartOptions): Promise<RunningServer>;

/** Drives a mock or a proxy that is running already. The default token is `IDEMSPEC_TOKEN`. */
export function connect(url: string, options?: { token?: string }): Server;

export interface StartOptions {
  /** The default is a free one. */
  port?: number;
  /** The path of a config file. */
  config?: string;
  /** Guards the controls. The default is `IDEMSPEC_TOKEN`. */
  token?: string;
  /** More flags, such as `["--latency", "300ms"]`. */
  args?: string[];
}

export interface MockOptions extends StartOptions {
  /** The path of an OpenAPI document. */
  document?: string;
  /** The contract for operations that state none, such as `stripe`, or the path of one. */
  profile?: string;
}

export interface Controls {
  /** Where the app sends its requests. */
  readonly url: string;
  readonly dashboard: string;
  /** Adds a rule after the others. A string is its scenario, such as `"drop-response, once"`. */
  addRule(rule: Rule | string): Promise<Rule & { id: number }>;
  /** Gives a mock things that every account has from the start, by the path of each collection. */
  setData(things: Record<string, object>): Promise<void>;
  /** Ends every rule, and releases the answers that they hold. */
  clearRules(): Promise<void>;
  /** Forgets keys, objects, requests and findings, and goes back to the first rules. */
  reset(): Promise<void>;
  /** What the client did wrong. With `since: "start"` it includes what came before each reset. */
  findings(options?: { since?: "reset" | "start" }): Promise<Finding[]>;
  /** The latest requests, oldest first. */
  requests(): Promise<RecordedRequest[]>;
  totals(): Promise<Totals>;
}

/** Its own controls are about requests without a namespace, but its reset also removes every namespace. */
export interface Server extends Controls {
  /** The default name is a random one. */
  namespace(name?: string): Namespace;
}

export interface RunningServer extends Server {
  stop(): Promise<void>;
}

/** Keys, objects, rules, requests and findings that no other test sees. */
export interface Namespace extends Controls {
  readonly name: string;
  /** The app must send these with each request. */
  readonly headers: Record<string, string>;
  /** Makes room for another. A server holds at most 1,000. */
  remove(): Promise<void>;
}

export interface Rule {
  /** Such as `drop-response`, `timeout=5s` or `504, once`. */
  scenario: string;
  /** An operation's id, a route such as `POST /orders`, or `*`. The default is every operation that takes a key. */
  operation?: string;
  /** A text that the URL or the body must have. */
  contains?: string;
  /** So many matching requests are left alone first. */
  skip?: number;
  /** The rule ends after so many requests. */
  next?: number;
  /** A key that has been steered so many times is left alone. */
  perKey?: number;
  /** The fraction of requests that is steered. The seed fixes which ones. */
  share?: number;
  seed?: number;
  /** The rule acts beside others that match, as `slow` can beside `drop-response`. */
  combine?: boolean;
  /** Such as `30s`. */
  expiresIn?: string;
}

export type FindingName =
  | "new-key-on-retry"
  | "key-lost-on-reload"
  | "keyless-retry"
  | "new-key-after-busy"
  | "key-kept-after-edit"
  | "key-across-operations"
  | "gave-up-in-progress"
  | "key-from-request"
  | "double-submit"
  | "retry-too-soon"
  | "retries-final-answer"
  | "weak-key"
  | "upstream-two-results";

export interface Finding {
  fault: FindingName;
  /** A fault is `required`, and a warning is `advisory`. */
  level: "required" | "advisory";
  operation: string;
  count: number;
  summary: string;
  cure: string;
  /** The first key may yet be retried, which would withdraw the finding. */
  provisional: boolean;
  /** The fault is that of the API behind a proxy, and not the client's. */
  upstream?: boolean;
  cases: { evidence: string; requests: number[]; namespace?: string }[];
}

/** `/_idemspec/openapi.yaml` describes these fields and the others. */
export interface RecordedRequest {
  id: number;
  method: string;
  path: string;
  operation?: string;
  key?: string;
  /** Such as `executed`, `replayed`, `in-progress` or `running`. */
  outcome: string;
  status?: number;
  held?: boolean;
  lost?: boolean;
  abandoned?: boolean;
}

export interface Totals {
  requests: number;
  executions: number;
  /** Only a mock counts these. */
  charges: number;
  replays: number;
  conflicts: number;
  lost: number;
}
