openapi: 3.1.0
info:
  title: graphrun
  version: "1"
  description: >-
    Flows over HTTP: the LangGraph server protocol, OpenAI's chat completions, MCP, and a few routes of graphrun's own,
    tagged studio. An assistant is a flow, and its name is its id. A field of a body that is not listed here is
    refused with 422 unless it is empty.
security: [{key: []}, {bearer: []}]

x-parts:
  text: &text {type: string}
  maybeText: &maybeText {type: [string, "null"]}
  texts: &texts {type: array, items: *text}
  time: &time {type: string, format: date-time}
  count: &count {type: integer, minimum: 0}
  flag: &flag {type: boolean}
  object: &object {type: object}
  objects: &objects {type: array, items: *object}
  page: &page {limit: *count, offset: *count, select: *texts}
  order: &order {enum: [asc, desc]}
  at: &at {description: "A checkpoint's id, or an object with it as checkpoint_id.", type: [string, object, "null"]}
  assistant: &assistant {name: assistant, in: path, required: true, schema: *text}
  thread: &thread {name: thread, in: path, required: true, schema: *text}
  run: &run {name: run, in: path, required: true, schema: *text}
  limit: &limit {name: limit, in: query, schema: *count}
  offset: &offset {name: offset, in: query, schema: *count}
  cancelOnDisconnect: &cancelOnDisconnect {name: cancel_on_disconnect, in: query, schema: *flag}
  error: &error {$ref: "#/components/responses/Error"}
  runBody: &runBody {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}}
  nothing: &nothing {"204": {description: Done.}, default: *error}
  anObject: &anObject {"200": {description: An object., content: {application/json: {schema: *object}}}, default: *error}
  aCount: &aCount {"200": {description: How many match., content: {application/json: {schema: *count}}}, default: *error}
  aThread: &aThread {"200": {description: The thread., content: {application/json: {schema: {$ref: "#/components/schemas/Thread"}}}}, default: *error}
  aState: &aState {"200": {description: The state., content: {application/json: {schema: {$ref: "#/components/schemas/State"}}}}, default: *error}
  aRun: &aRun {"200": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}, default: *error}
  finalValues: &finalValues
    "200":
      description: "The final values, with __interrupt__ if the run asks; or {__error__: {error, message}}. A long wait gets line ends first."
      content: {application/json: {schema: *object}}
    default: *error
  events: &events
    "200":
      description: |
        Server-sent events. The first is `metadata` {run_id, thread_id}; the last is `end`, or `error` {error, message}.
        Between them, by stream_mode:
        - values: `values`, the whole state after each step; last, the state with __interrupt__: [Interrupt] if the run asks.
        - updates: `updates` {node: {field: what changed}}; last, {__interrupt__} if the run asks or is paused.
        - messages-tuple: `messages` [Message with the next piece of content, {langgraph_node}]. Tool calls and results come whole.
        - messages: `messages/metadata`, `messages/partial` and `messages/complete`.
        - progress: `progress` {event, …}: node_start {node, index}, node_end {node, index, error}, node_wait {node},
          skip {node}, retry {node, error} (its pieces so far are void), edge {index} and intercept {index} (in the flow's
          lists), tool_call {node, name, args}, checkpoint {checkpoint, parent, step, nodes, next}, question {id, node, question},
          notice {text}, end {status, reply, path, usage, error}. A node of a subflow is parent/child.
      content: {text/event-stream: {schema: *text}}
    default: *error
  threadQuery: &threadQuery
    metadata: *object
    values: *object
    ids: *texts
    user_id: *text
    status: &threadStatus {enum: [idle, busy, interrupted, error]}
  assistantQuery: &assistantQuery {graph_id: *text, name: *text, metadata: *object}

paths:
  /ok:
    get: {tags: [operation], summary: Says that the process answers., security: [], responses: *anObject}
  /ready:
    get: {tags: [operation], summary: "Says that runs are accepted; 503 while draining, or without the database.", security: [], responses: *anObject}
  /openapi.json:
    get: {tags: [operation], summary: This description., security: [], responses: *anObject}
  /info:
    get: {tags: [operation], summary: "The server's name and version, and whether it has trace and watch on.", responses: *anObject}
  /metrics:
    get:
      tags: [operation]
      summary: Metrics for Prometheus.
      responses: {"200": {description: The text format., content: {text/plain: {schema: *text}}}, default: *error}

  /flows:
    get:
      tags: [studio]
      summary: Each flow's file, with its last good version and its present diagnostics.
      responses:
        "200": {description: The files., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Flow"}}}}}
        default: *error
  /users:
    get:
      tags: [studio]
      summary: Users with memories by name, then those with only threads. The store routes reach their memories.
      parameters: [*limit, *offset, {name: query, in: query, description: A part of the name., schema: *text}]
      responses:
        "200":
          description: The users.
          content: {application/json: {schema: {type: array, items: {required: [user, namespace], properties: {user: *text, namespace: *texts}}}}}
        default: *error

  /assistants/search:
    post:
      tags: [assistants]
      summary: Lists flows.
      requestBody: {content: {application/json: {schema: {properties: {<<: [*assistantQuery, *page], sort_by: *text, sort_order: *order}}}}}
      responses:
        "200": {description: The flows., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Assistant"}}}}}
        default: *error
  /assistants/count:
    post:
      tags: [assistants]
      summary: Counts flows.
      requestBody: {content: {application/json: {schema: {properties: *assistantQuery}}}}
      responses: *aCount
  /assistants/{assistant}:
    parameters: [*assistant]
    get:
      tags: [assistants]
      summary: Describes a flow.
      responses: {"200": {description: The flow., content: {application/json: {schema: {$ref: "#/components/schemas/Assistant"}}}}, default: *error}
  /assistants/{assistant}/graph:
    parameters: [*assistant]
    get: {tags: [assistants], summary: "{nodes: [{id, data}], edges: [{source, target, conditional, data}]}.", responses: *anObject}
  /assistants/{assistant}/graph.svg:
    parameters: [*assistant]
    get:
      tags: [studio]
      summary: The flow as graphrun graph draws it; 422 if it is too large for that.
      responses: {"200": {description: The picture., content: {image/svg+xml: {schema: *text}}}, default: *error}
  /assistants/{assistant}/schemas:
    parameters: [*assistant]
    get: {tags: [assistants], summary: "JSON Schemas of the state, and of vars as context_schema.", responses: *anObject}

  /threads:
    get:
      tags: [studio]
      summary: Lists threads as threads list --json does, each with a gist. The limit is 50 unless given.
      parameters:
        - *limit
        - *offset
        - {name: flow, in: query, schema: *text}
        - {name: user, in: query, description: A part of the name., schema: *text}
        - {name: status, in: query, schema: {enum: [done, running, waiting, paused, failed, cancelled, unfinished]}}
      responses: {"200": {description: The threads., content: {application/json: {schema: *objects}}}, default: *error}
    post:
      tags: [threads]
      summary: Creates an empty thread. Its first run settles its flow, and its user unless user_id does.
      requestBody: {content: {application/json: {schema: {properties: {thread_id: *text, user_id: *text, metadata: *object, if_exists: {enum: [raise, do_nothing]}}}}}}
      responses: *aThread
  /threads/search:
    post:
      tags: [threads]
      summary: Lists threads, by default the last updated first. It is quicker if select leaves out values and interrupts.
      requestBody:
        content: {application/json: {schema: {properties: {<<: [*threadQuery, *page], sort_by: {enum: [updated_at, created_at, thread_id, status]}, sort_order: *order}}}}
      responses:
        "200": {description: The threads., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Thread"}}}}}
        default: *error
  /threads/count:
    post:
      tags: [threads]
      summary: Counts threads.
      requestBody: {content: {application/json: {schema: {properties: *threadQuery}}}}
      responses: *aCount
  /threads/{thread}:
    parameters: [*thread]
    get: {tags: [threads], summary: Describes a thread., responses: *aThread}
    patch:
      tags: [threads]
      summary: Sets keys of the metadata, once any run has stopped.
      requestBody: {content: {application/json: {schema: {properties: {metadata: *object}}}}}
      responses: *aThread
    delete: {tags: [threads], summary: Cancels a thread's runs and deletes it., responses: *nothing}
  /threads/{thread}/copy:
    parameters: [*thread]
    post:
      tags: [threads]
      summary: Forks a thread at a checkpoint, by default its head.
      requestBody: {content: {application/json: {schema: {properties: {checkpoint_id: *at, thread_id: *text}}}}}
      responses: *aThread
  /threads/{thread}/files/{file}:
    parameters: [*thread, {name: file, in: path, required: true, schema: *text}]
    get:
      tags: [threads]
      summary: The bytes of a file that the thread holds, by the file's id.
      responses: {"200": {description: The bytes., content: {application/octet-stream: {}}}, default: *error}
  /threads/{thread}/state:
    parameters: [*thread]
    get: {tags: [threads], summary: The state at the head., responses: *aState}
    post:
      tags: [threads]
      summary: Edits the state, at the head or as a new branch; the run keeps its place. 409 if the thread is busy.
      requestBody:
        content:
          application/json:
            schema:
              properties:
                values: {type: object, description: "Writes that go through the reducers. A message with a known id replaces it; {type: remove, id} removes it."}
                replace: {type: object, description: Fields to set past their reducers.}
                if_head: {<<: *text, description: The head that the client saw. 409 if the thread has another.}
                checkpoint: *at
                checkpoint_id: *at
      responses:
        "200": {description: The new checkpoint., content: {application/json: {schema: {properties: {checkpoint: {$ref: "#/components/schemas/Checkpoint"}, checkpoint_id: *text}}}}}
        default: *error
  /threads/{thread}/state/{checkpoint}:
    parameters: [*thread, {name: checkpoint, in: path, required: true, schema: *text}]
    get: {tags: [threads], summary: The state at a checkpoint., responses: *aState}
  /threads/{thread}/state/checkpoint:
    parameters: [*thread]
    post:
      tags: [threads]
      summary: The state at a checkpoint.
      requestBody: {content: {application/json: {schema: {properties: {checkpoint: *at}}}}}
      responses: *aState
  /threads/{thread}/history:
    parameters: [*thread]
    post:
      tags: [threads]
      summary: The states of all branches, or of the line that ends at checkpoint, the newest first.
      requestBody: {content: {application/json: {schema: {properties: {<<: *page, before: *at, checkpoint: *at, metadata: *object}}}}}
      responses:
        "200": {description: The states., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/State"}}}}}
        default: *error
  /threads/{thread}/graph.svg:
    parameters: [*thread]
    get:
      tags: [studio]
      summary: The thread's flow, marked with the path of the run that led to a checkpoint, by default the head.
      parameters: [{name: checkpoint, in: query, schema: *text}]
      responses: {"200": {description: The picture., content: {image/svg+xml: {schema: *text}}}, default: *error}
  /threads/{thread}/dialogue:
    parameters: [*thread]
    get:
      tags: [studio]
      summary: The thread's exact status, and the inputs, replies and answers that no message holds, from its open step and from at least limit checkpoints.
      parameters: [*limit]
      responses:
        "200":
          description: The status, and the lines in order.
          content:
            application/json:
              schema:
                properties:
                  status: *text
                  has_earlier: *flag
                  lines: {type: array, items: {properties: {checkpoint: *text, type: {enum: [human, ai]}, content: *text, values: *object, first: *flag, tool: *text, refusal: *text}}}
        default: *error
  /threads/{thread}/timeline:
    parameters: [*thread]
    get:
      tags: [studio]
      summary: The checkpoints of all branches, the newest first, with what each node did, the user's input and the failed tries after each. The limit is 200 unless given.
      parameters: [*limit, *offset, {name: before, in: query, schema: *text}]
      responses:
        "200":
          description: The head, and the steps.
          content: {application/json: {schema: {properties: {head: *maybeText, steps: {type: array, items: {$ref: "#/components/schemas/Step"}}}}}}
        default: *error

  /runs:
    post: {tags: [runs], summary: Starts a run in the background on a new thread., requestBody: *runBody, responses: *aRun}
  /runs/wait:
    post: {tags: [runs], summary: Waits for a run on a temporary thread., requestBody: *runBody, responses: *finalValues}
  /runs/stream:
    post: {tags: [runs], summary: Streams a run on a temporary thread., requestBody: *runBody, responses: *events}
  /threads/{thread}/runs:
    parameters: [*thread]
    post: {tags: [runs], summary: Starts a run in the background., requestBody: *runBody, responses: *aRun}
    get:
      tags: [runs]
      summary: Lists the runs that came through a server, the newest first.
      parameters: [*limit, *offset, {name: status, in: query, schema: *text}]
      responses:
        "200": {description: The runs., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}}
        default: *error
  /threads/{thread}/runs/wait:
    parameters: [*thread]
    post: {tags: [runs], summary: Waits for a new run., requestBody: *runBody, responses: *finalValues}
  /threads/{thread}/runs/stream:
    parameters: [*thread]
    post: {tags: [runs], summary: Streams a new run., requestBody: *runBody, responses: *events}
  /threads/{thread}/runs/{run}:
    parameters: [*thread, *run]
    get: {tags: [runs], summary: Describes a run., responses: *aRun}
    delete: {tags: [runs], summary: Deletes the record of a run that has ended; its checkpoints stay., responses: *nothing}
  /threads/{thread}/runs/{run}/join:
    parameters: [*thread, *run]
    get: {tags: [runs], summary: Waits for a run., parameters: [*cancelOnDisconnect], responses: *finalValues}
  /threads/{thread}/runs/{run}/stream:
    parameters: [*thread, *run]
    get:
      tags: [runs]
      summary: Streams a run from its start, or after Last-Event-ID. Of one that has ended, only the end is sent.
      parameters: [*cancelOnDisconnect, {name: stream_mode, in: query, schema: *texts}, {name: Last-Event-ID, in: header, schema: *text}]
      responses: *events
  /threads/{thread}/runs/{run}/cancel:
    parameters: [*thread, *run]
    post:
      tags: [runs]
      summary: Cancels a run; 409 if it has ended.
      parameters: [{name: wait, in: query, schema: *flag}, {name: action, in: query, schema: {enum: [interrupt]}}]
      responses: *nothing

  /store/items:
    put:
      tags: [store]
      summary: "Stores an item. A value of the form {kind, text, value?} is a memory as flows write them."
      requestBody:
        content: {application/json: {schema: {required: [namespace, key, value], properties: {namespace: *texts, key: *text, value: *object, ttl: {type: number, description: Minutes.}}}}}
      responses: *nothing
    patch:
      tags: [store]
      summary: "Corrects an item, which keeps its expiry and source. One that is gone gets 404, and one that has changed since updated_at 409."
      requestBody:
        content: {application/json: {schema: {required: [namespace, key, value], properties: {namespace: *texts, key: *text, value: *object, updated_at: *text}}}}
      responses: *nothing
    get:
      tags: [store]
      summary: Returns an item, or null.
      parameters:
        - {name: namespace, in: query, required: true, description: "Segments joined by dots, or the parameter once for each.", schema: *text}
        - {name: key, in: query, required: true, schema: *text}
      responses:
        "200": {description: The item., content: {application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Item"}, {type: "null"}]}}}}
        default: *error
    delete:
      tags: [store]
      summary: Forgets a key with its history, or with all everything in and beneath the namespace.
      requestBody: {content: {application/json: {schema: {required: [namespace], properties: {namespace: *texts, key: *text, all: *flag}}}}}
      responses: *nothing
  /store/items/search:
    post:
      tags: [store]
      summary: Lists items, the newest first, or the best first for a query.
      requestBody: {content: {application/json: {schema: {properties: {<<: *page, namespace_prefix: *texts, query: *text, filter: *object, partial: {<<: *flag, description: Items that contain each word of the query come first.}}}}}}
      responses:
        "200": {description: The items., content: {application/json: {schema: {properties: {items: {type: array, items: {$ref: "#/components/schemas/Item"}}}}}}}
        default: *error
  /store/namespaces:
    post:
      tags: [store]
      summary: Lists the namespaces that hold items. A segment * matches any.
      requestBody: {content: {application/json: {schema: {properties: {limit: *count, offset: *count, prefix: *texts, suffix: *texts, max_depth: *count}}}}}
      responses:
        "200": {description: The namespaces., content: {application/json: {schema: {properties: {namespaces: {type: array, items: *texts}}}}}}
        default: *error

  /v1/models:
    get: {tags: [openai], summary: Lists the flows as models., responses: *anObject}
  /v1/models/{assistant}:
    parameters: [*assistant]
    get: {tags: [openai], summary: Describes a flow as a model., responses: *anObject}
  /v1/chat/completions:
    post:
      tags: [openai]
      summary: Runs a flow on the messages. Settings of a model, such as temperature, are passed over.
      parameters: [{name: X-Thread-Id, in: header, description: "A thread to keep. Once it has run, only the last message is taken.", schema: *text}]
      requestBody:
        content:
          application/json:
            schema:
              required: [model, messages]
              properties: {model: *text, messages: *objects, user: *text, stream: *flag, stream_options: {properties: {include_usage: *flag}}}
      responses:
        "200": {description: A completion or its chunks., content: {application/json: {schema: *object}, text/event-stream: {schema: *text}}}
        default: *error

  /mcp:
    post:
      tags: [mcp]
      summary: Takes a message of the Model Context Protocol, in which each flow is a tool.
      requestBody: {content: {application/json: {schema: *object}}}
      responses:
        "200": {description: "The response, after any progress and questions.", content: {text/event-stream: {schema: *text}}}
        "202": {description: A notification or a response was taken.}
        default: *error
    get:
      tags: [mcp]
      summary: Streams a session's notifications, in the protocol's versions before 2026-07-28.
      parameters: [&session {name: Mcp-Session-Id, in: header, required: true, schema: *text}]
      responses:
        "200": {description: The notifications., content: {text/event-stream: {schema: *text}}}
        default: *error
    delete:
      tags: [mcp]
      summary: Ends a session.
      parameters: [*session]
      responses:
        "204": {description: It has ended.}
        default: *error

components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
    bearer:
      type: http
      scheme: bearer
      description: >-
        The operator's key or, with --jwks, an end user's token. An end user gets 403 for the routes tagged studio,
        for /metrics, a graph and a copy, and 404 for what is another's.
  responses:
    Error:
      description: "What is wrong. Under /v1 it is {error: {message, type}}."
      content: {application/json: {schema: {properties: {message: *text, detail: *text}}}}
  schemas:
    Assistant:
      type: object
      properties: {assistant_id: *text, graph_id: *text, name: *text, description: *maybeText, metadata: *object, created_at: *time, updated_at: *time}
    Flow:
      type: object
      required: [file, name, diagnostics]
      properties:
        file: *text
        name: {type: [string, "null"], description: Null if the file has had no good version; then only file and diagnostics are set.}
        description: *text
        loaded_at: {<<: *time, description: Changes with each reload.}
        unready: {type: [string, "null"], description: "What a run would lack, such as a model."}
        conversation: {type: [string, "null"], description: The field that takes the user's messages.}
        fields: &fields
          type: array
          items: {properties: {name: *text, type: *text, description: *text, required: *flag, default: {}, schema: *object}}
        vars: *fields
        per_run: {<<: *texts, description: The fields that each run resets.}
        reduced: {<<: *texts, description: The fields whose reducer does not replace the value.}
        diagnostics:
          type: array
          items: {properties: {file: *text, line: *count, column: *count, severity: {enum: [error, warning]}, code: *text, message: *text, source: *text}}
    Message:
      type: object
      properties:
        type: {enum: [human, ai, system, tool]}
        id: *text
        content: *text
        tool_calls: {type: array, items: {properties: {id: *text, name: *text, args: *object}}}
        tool_call_id: *text
        sources: {<<: *texts, description: What the message cites.}
        files: {type: array, items: {properties: {name: *text, media_type: *text, size: *count, id: *text}}}
        created_at: *time
    Values:
      type: object
      description: The state by field. A messages field is a list of Message.
    Interrupt:
      type: object
      required: [id, node, value]
      properties:
        id: *text
        node: *text
        by: {type: string, enum: [operator, user], description: "Whose approval it is, if the tool says so."}
        uncertain: {type: boolean, description: "The same call was approved before, and may have taken effect."}
        value:
          type: [string, object]
          description: "The question; for an approval, {action_requests: [{name, args, description}], review_configs}."
    Thread:
      type: object
      properties:
        thread_id: *text
        user_id: *maybeText
        status: *threadStatus
        metadata: {type: object, description: Has graph_id and assistant_id once the thread has a flow.}
        values: {$ref: "#/components/schemas/Values"}
        interrupts: {type: object, description: By task., additionalProperties: &interrupts {type: array, items: {$ref: "#/components/schemas/Interrupt"}}}
        usage: &usage
          properties:
            calls: *count
            input_tokens: *count
            cached_tokens: *count
            output_tokens: *count
            total_tokens: *count
            cost: {type: [number, "null"], description: Null unless every model that was used has a price.}
        created_at: *time
        updated_at: *time
    Checkpoint:
      type: object
      properties: {thread_id: *text, checkpoint_ns: *text, checkpoint_id: *maybeText}
    State:
      type: object
      properties:
        values: {$ref: "#/components/schemas/Values"}
        next: *texts
        tasks: {type: array, items: {properties: {id: *text, name: *text, error: *maybeText, interrupts: *interrupts}}}
        interrupts: *interrupts
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
        parent_checkpoint: {oneOf: [{$ref: "#/components/schemas/Checkpoint"}, {type: "null"}]}
        metadata: {properties: {source: {enum: [input, loop, update]}, step: *count, graph_id: *text}}
        created_at: *maybeText
    Step:
      type: object
      description: As threads trace --json prints it, so its messages have role in place of type.
      properties:
        checkpoint: *text
        parent: *maybeText
        step: *count
        source: {enum: [input, step, update]}
        nodes: *texts
        next: *texts
        created_at: *time
        writes: &writes {type: array, items: {properties: {field: *text, op: {enum: [set, append, put, replace, remove, drop]}, value: {}}}}
        runs:
          type: array
          items: {properties: {node: *text, skipped: *flag, duration_ms: {type: number}, attempts: *count, model: *text, usage: *usage, writes: *writes, errors: *objects, cached_calls: *count, log: *texts}}
        calls: {type: array, description: Kept by --trace., items: {properties: {node: *text, kind: *text, name: *text, request: {}, response: {}}}}
    RunRequest:
      type: object
      required: [assistant_id]
      properties:
        assistant_id: *text
        input:
          type: [object, "null"]
          description: >-
            Writes by field. A flow with no field named messages takes one message there, and reads it as input.
            Without input, the open run goes on: from the head, or anew from checkpoint.
        command:
          description: Wins over input.
          properties:
            resume: {description: "An answer; {decisions: [{type: approve | edit | reject}]}, where an edit has edited_action: {name, args}; or either by question id."}
            update: *object
        config: {properties: {configurable: {type: object, description: "As context, but other keys are passed over."}, recursion_limit: *count}}
        context: {type: object, description: "user_id, and the flow's vars by name."}
        metadata: *object
        checkpoint: *at
        checkpoint_id: *at
        interrupt_before: {type: [array, string], description: "Nodes, or * for all."}
        stream_mode: {type: [array, string], items: {enum: [values, updates, messages-tuple, messages, progress, custom]}}
        multitask_strategy: {enum: [enqueue, reject, interrupt]}
        if_not_exists: {enum: [reject, create]}
        on_disconnect: {enum: [continue, cancel]}
        interrupt_ids: {type: array, items: *text, description: "The questions that the client shows. If others are open, the run is refused with 409."}
        on_completion: {enum: [delete, keep], description: What becomes of the thread of a run that names none.}
    Run:
      type: object
      properties:
        run_id: *text
        thread_id: *text
        assistant_id: *text
        status: {enum: [pending, running, success, error, interrupted], description: A run that asks is a success; interrupted means cancelled.}
        error: {type: [object, "null"], properties: {error: *text, message: *text}}
        metadata: *object
        multitask_strategy: *text
        created_at: *time
        updated_at: *time
    Item:
      type: object
      properties: {namespace: *texts, key: *text, value: *object, score: {type: [number, "null"]}, thread_id: *maybeText, created_at: *time, updated_at: *time}
