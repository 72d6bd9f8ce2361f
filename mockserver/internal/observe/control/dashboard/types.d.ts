// The answers of the control API, as far as the dashboard reads them. ../openapi.yaml describes each field.

export type Kind = "mock" | "proxy" | "sink";

export interface Operation {
  id: string;
  method: string;
  path: string;
  keyed: boolean;
}

export interface Summary {
  id: number;
  start: string;
  end?: string;
  duration: number;
  method: string;
  path: string;
  operation?: string;
  key?: string;
  keyUnread?: boolean;
  keyTaken?: string;
  retention?: number;
  notice?: string;
  caller: string;
  scenario?: string;
  outcome: string;
  status?: number;
  retryAfter?: number;
  executed?: boolean;
  charged?: number;
  result?: string;
  held?: boolean;
  lost?: boolean;
  gateway?: number;
  abandoned?: boolean;
}

export interface Details extends Summary {
  target: string;
  site?: string;
  message?: string;
  bodySize: number;
  body?: string;
  response?: string;
  conflictsWith?: number;
  differences?: { field: string; first: string; second: string }[];
  moreDifferences?: number;
}

export type Totals = Record<"requests" | "executions" | "charges" | "replays" | "conflicts" | "lost", number>;

export interface Changes {
  totals: Totals;
  requests: Summary[];
  revision: number;
  oldest: number;
  instance: string;
}

export interface Finding {
  fault: string;
  level: "required" | "advisory";
  operation: string;
  count: number;
  provisional: boolean;
  upstream?: boolean;
  summary: string;
  cure: string;
  cases: { evidence: string; requests: number[] }[];
}

export interface Audit {
  findings: Finding[];
  lost: { provoked: number; sameKey: number };
  busy: { provoked: number; sameKey: number };
}

export interface Rule {
  id: number;
  scenario: string;
  operation?: string;
  contains?: string;
  skip?: number;
  skipped?: number;
  next?: number;
  share?: number;
  perKey?: number;
  applied: number;
  holding?: number;
  expires?: string;
  behind?: number;
}

export interface Sample {
  method: string;
  target: string;
  headers: Record<string, string>;
  body: string;
}

/** What GET gives, by its path. */
export interface Answers {
  audit: Audit;
  clock: { now: string };
  document: { title: string; operations: Operation[]; problem?: string };
  health: { kind: Kind };
  namespaces: string[];
  requests: Changes;
  rules: Rule[];
  sample: Sample;
  scenarios: { name: string; summary: string }[];
  [request: `requests/${number}`]: Details;
}
