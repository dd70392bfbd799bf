// What the HTTP API sends, as far as the studio reads it.

export interface Schema {
  type?: string | string[];
  title?: string;
  format?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
}

export type Values = Record<string, any>;

export interface Info {
  version: string;
  trace: boolean;
  watch: boolean;
}

export interface Field {
  name: string;
  type: string;
  description: string;
  required: boolean;
  default: unknown;
  schema: Schema;
}

export interface Diagnostic {
  file: string;
  line: number;
  column: number;
  severity: "error" | "warning";
  code: string;
  message: string;
  source: string;
}

export interface Flow {
  name: string;
  file: string;
  diagnostics: Diagnostic[];
  description: string;
  loaded_at: string;
  unready: string | null;
  conversation: string | null;
  fields: Field[];
  per_run: string[];
  reduced: string[];
  agents: string[];
  vars: Field[];
  /** Set by the page, for the flow of a thread that the server does not offer. */
  unserved?: boolean;
}

/** A file that has never compiled has no name. */
export type FlowFile = Flow | { name: null; file: string; diagnostics: Diagnostic[] };

export interface ToolCall {
  id?: string;
  name: string;
  args: unknown;
}

export interface Message {
  type: "human" | "ai" | "system" | "tool";
  id: string;
  content: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  sources?: string[];
  author?: string;
  files?: StoredFile[];
}

export interface StoredFile {
  name: string;
  media_type: string;
  size: number;
  id: string;
}

export interface Passage {
  source: string;
  title: string;
  text: string;
  score: number;
}

export interface Question {
  id: string;
  node: string;
  value: string | { action_requests: { name: string; args: Values; description: string }[] };
  uncertain?: boolean;
}

export interface Usage {
  calls: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cost: number | null;
}

export interface Thread {
  thread_id: string;
  user_id: string | null;
  status: "idle" | "busy" | "interrupted" | "error";
  updated_at: string;
  metadata: { graph_id?: string };
  usage: Usage;
  values: Values;
}

export type Status = "done" | "running" | "waiting" | "paused" | "failed" | "cancelled" | "unfinished";

export interface ListedThread {
  thread: string;
  flow: string;
  user: string;
  status: Status;
  usage: Usage;
  updated_at: string;
  gist: string;
}

export interface Line {
  checkpoint?: string;
  type: "human" | "ai";
  content: string;
  values?: Values;
  first?: boolean;
  tool?: string;
  refusal?: string;
}

export interface Dialogue {
  status: Status;
  lines: Line[];
  has_earlier: boolean;
}

export interface State {
  values: Values;
  next: string[];
  tasks: { name: string; error: string | null }[];
  interrupts: Question[];
}

export interface Write {
  field: string;
  op: "set" | "append" | "put" | "replace" | "remove" | "drop" | "rename";
  value: any;
}

export interface NodeRun {
  node: string;
  skipped: boolean;
  duration_ms: number;
  attempts: number;
  handed_to?: string;
  cached_calls?: number;
  log?: string[];
  model: string;
  usage: Usage;
  writes: Write[];
  errors: { node?: string; index: number | null; kind: string; message: string }[];
}

export interface Call {
  node: string;
  index: number | null;
  kind: string;
  name: string;
  request: any;
  response: any;
}

export interface Step {
  checkpoint: string;
  parent: string | null;
  step: number;
  source: "input" | "step" | "update";
  nodes: string[];
  next: string[];
  created_at: string;
  writes: Write[];
  runs: NodeRun[];
  calls: Call[];
  input: string;
  /** The tries of the next step that failed. Each has an error, and no checkpoint. */
  failed: Step[];
  error?: string;
}

export interface Item {
  namespace: string[];
  key: string;
  value: Values;
  updated_at: string;
  thread_id: string | null;
  score: number | null;
}

export interface Page {
  element: HTMLElement;
  /** Called when the flows were reloaded. */
  reloaded?(): void;
  close?(): void;
}
