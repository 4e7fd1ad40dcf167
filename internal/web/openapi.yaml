openapi: 3.0.3
info:
  title: ci-bot
  version: "1"
  description: >-
    What the dashboard shows, read-only. Later releases may add routes, keys and values of enumerations.
    Lists are paged; `next` and `previous` are references relative to the request's address.
    Titles, logins, reasons and excerpts are users' text: escape them where you show them.
servers:
  - url: /api/v1
paths:
  /openapi.json:
    get:
      operationId: description
      summary: This description
      responses:
        "200": {description: An OpenAPI document, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects:
    get:
      operationId: projects
      summary: The config's projects, by repository
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ProjectList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}:
    get:
      operationId: project
      summary: One project
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/pulls:
    get:
      operationId: pulls
      summary: Open pull requests; those that can merge first, and then the newest
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/standing"
        - $ref: "#/components/parameters/base"
        - $ref: "#/components/parameters/failing"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/PullList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/pulls/{number}:
    get:
      operationId: pull
      summary: One pull request, open or closed
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/number"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Pull"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/pulls/{number}/commits:
    get:
      operationId: commits
      summary: Every run of a pull request by commit, the latest commit first; 5 to a page by default
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/number"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/CommitList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/pulls/{number}/comments:
    get:
      operationId: comments
      summary: Every command on a pull request with its outcome, and ci-bot's notices; the latest first
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/number"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/CommentList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/branches:
    get:
      operationId: branches
      summary: The health of the base branches that are built
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/BranchList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/heads/{commit}/{branch}:
    get:
      operationId: head
      summary: The runs on one head of a branch
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/commit"
        - $ref: "#/components/parameters/branch"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/CommitList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/usage:
    get:
      operationId: usage
      summary: The project's figures, and each variant's, the costliest first
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/days"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/UsageList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/flakes:
    get:
      operationId: flakes
      summary: The errors that went away with no new commit, the most frequent first
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/days"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/FlakeList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/exceptions:
    get:
      operationId: exceptions
      summary: Overrides, and merges around the gate; the latest first
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ExceptionList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/config:
    get:
      operationId: config
      summary: The project's config as this replica has loaded it, and the last reload's error
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/quota:
    get:
      operationId: quota
      summary: What is left of the GitHub quota that the project draws on
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  parameters:
    owner: {name: owner, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    number: {name: number, in: path, required: true, schema: {type: integer}}
    commit: {name: commit, in: path, required: true, description: The full id, schema: {type: string}}
    branch: {name: branch, in: path, required: true, description: Its slashes may be escaped or not, schema: {type: string}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 1000000, default: 1}}
    perPage: {name: perPage, in: query, description: 50 unless the route says otherwise, schema: {type: integer, minimum: 1, maximum: 100}}
    days: {name: days, in: query, description: "The last so many days in UTC, today included", schema: {type: integer, minimum: 1, maximum: 366, default: 30}}
    q: {name: q, in: query, description: "Words, each of which is in the title or the author, or is the number", schema: {type: string}}
    standing: {name: standing, in: query, schema: {type: string, enum: [ready, underWay, failing, blocked]}}
    base: {name: base, in: query, description: A base branch, schema: {type: string}}
    failing: {name: failing, in: query, description: A variant that has failed or ended in an error, schema: {type: string}}
  responses:
    Refusal:
      description: 400 for a bad query, 404 for what is not on record, 503 if the database does not answer or there are too many readers
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
  schemas:
    State:
      type: string
      description: "`dropped` is a run that a push, a close or a rerun ended"
      enum: [passed, failed, error, building, queued, waiting, cancelled, dropped, overridden, expired, skipped, notRun]
    Refusal:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {type: string}
    Project:
      type: object
      additionalProperties: false
      required: [name, repository, openPulls, variants]
      properties:
        name: {type: string}
        repository: {type: string, description: "owner/name, in lower case"}
        openPulls: {type: integer}
        variants: {type: array, items: {$ref: "#/components/schemas/Variant"}}
    Variant:
      type: object
      additionalProperties: false
      required: [name, job, required]
      properties:
        name: {type: string}
        job: {type: string}
        required: {type: boolean, description: "The gate waits for it"}
    Cell:
      type: object
      additionalProperties: false
      required: [variant, state, description]
      properties:
        variant: {type: string}
        state: {$ref: "#/components/schemas/State"}
        description: {type: string}
        commit: {type: string, description: "On a branch: the head that the result is of"}
    Branch:
      type: object
      additionalProperties: false
      required: [name, state, passed, failed, variants]
      properties:
        state: {type: string, enum: [passed, failed, notRun], description: "Over the required variants; `notRun` while any has no result"}
        name: {type: string}
        passed: {type: integer}
        failed: {type: integer}
        variants: {type: array, items: {$ref: "#/components/schemas/Cell"}, description: "Each variant's latest pass, failure or error"}
    Pull:
      type: object
      additionalProperties: false
      required: [number, title, author, base, commit, draft, conflict, standing, gate, variants]
      properties:
        number: {type: integer}
        title: {type: string}
        author: {type: string}
        url: {type: string, description: "Its page on GitHub"}
        base: {type: string}
        commit: {type: string, description: "The head"}
        draft: {type: boolean}
        conflict: {type: boolean, description: "When ci-bot last read it"}
        standing: {type: string, enum: [ready, underWay, failing, blocked, merged, closed], description: "`blocked` waits for a person: a command, an approval, an unhold, or the end of a draft or a conflict"}
        gate: {$ref: "#/components/schemas/Gate"}
        mergeRequestedBy: {type: string}
        variants: {type: array, items: {$ref: "#/components/schemas/Cell"}}
    Gate:
      type: object
      additionalProperties: false
      required: [state, description]
      properties:
        state: {type: string, enum: [success, pending, failure]}
        description: {type: string}
        waitsFor: {type: array, items: {type: string}, description: "Variants, and other systems' checks"}
        heldBy: {type: array, items: {type: string}}
    Commit:
      type: object
      additionalProperties: false
      required: [commit, base, head, askedAt, runs]
      properties:
        commit: {type: string}
        base: {type: string}
        head: {type: boolean, description: "It is the present head and base"}
        askedAt: {type: string, format: date-time}
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
    Run:
      type: object
      additionalProperties: false
      required: [id, variant, state, description, latest, askedAt]
      properties:
        id: {type: string, description: "As in CI_BOT_RUN"}
        variant: {type: string}
        state: {$ref: "#/components/schemas/State"}
        description: {type: string}
        latest: {type: boolean, description: "Of its variant on this commit"}
        by: {type: string, description: "Who asked; none for an automatic run"}
        retry: {type: integer, description: "Which automatic retry it is"}
        askedAt: {type: string, format: date-time}
        startedAt: {type: string, format: date-time}
        endedAt: {type: string, format: date-time}
        waitSeconds: {type: number, description: "For a machine"}
        durationSeconds: {type: number}
        build: {type: integer}
        buildUrl: {type: string}
        flaky: {type: boolean, description: "The variant both failed and passed on this commit"}
        artifacts: {type: array, items: {$ref: "#/components/schemas/Artifact"}}
        failure: {$ref: "#/components/schemas/Failure"}
    Artifact:
      type: object
      additionalProperties: false
      required: [path, bytes]
      properties:
        path: {type: string}
        bytes: {type: integer}
        base: {type: integer, description: "Its bytes on the base branch"}
    Failure:
      type: object
      additionalProperties: false
      required: [verdict]
      properties:
        verdict: {type: string, description: "Markdown"}
        problems: {type: array, items: {type: string}, description: "Broken artifact rules"}
        tests: {type: array, items: {type: string}, description: "The first that failed"}
        failedTests: {type: integer}
        excerpt: {type: array, items: {type: string}, description: "Lines of the log"}
    Comment:
      type: object
      additionalProperties: false
      required: [id, at]
      properties:
        id: {type: string}
        author: {type: string, description: "None for a notice of ci-bot's own"}
        at: {type: string, format: date-time}
        commands: {type: array, items: {$ref: "#/components/schemas/Command"}}
        reply: {type: string, description: "Markdown. It is given also where ci-bot posts none, as for a second comment by a stranger"}
    Command:
      type: object
      additionalProperties: false
      required: [verb, text, outcome]
      properties:
        verb: {type: string, enum: [run, cancel, help, ok, hold, unhold, override, merge, merge cancel]}
        text: {type: string, description: "As ci-bot read it"}
        outcome: {type: string, enum: [waiting, obeyed, refused]}
        refusal: {type: string, enum: [forbidden, issue, closed, edited, limit, rate, reason, commit, head, unclear, late, needless, empty, unknown]}
    Usage:
      type: object
      additionalProperties: false
      required: [results, builds, machineHours, wastedHours, passRate, flakeRate, meanWaitSeconds, meanDurationSeconds, meanArtifactBytes, days]
      properties:
        variant: {type: string, description: "None for the whole project"}
        results: {type: integer, description: "Passes, failures and errors"}
        builds: {type: integer}
        machineHours: {type: number}
        wastedHours: {type: number, description: "Of those, on builds that were cancelled or superseded"}
        passRate: {type: number, nullable: true, description: "Of the results"}
        flakeRate: {type: number, nullable: true, description: "Of the results: failures of what also passed"}
        meanWaitSeconds: {type: number, nullable: true}
        meanDurationSeconds: {type: number, nullable: true, description: "Of builds that passed or failed"}
        meanArtifactBytes: {type: number, nullable: true, description: "Of all of a build's checked artifacts together"}
        days: {type: array, items: {$ref: "#/components/schemas/Day"}}
    Day:
      type: object
      additionalProperties: false
      required: [day, results, builds, machineHours, wastedHours, passRate, flakeRate, meanWaitSeconds, meanDurationSeconds, meanArtifactBytes]
      properties:
        day: {type: string, format: date, description: "In UTC"}
        results: {type: integer, description: "Passes, failures and errors"}
        builds: {type: integer}
        machineHours: {type: number}
        wastedHours: {type: number, description: "Of those, on builds that were cancelled or superseded"}
        passRate: {type: number, nullable: true, description: "Of the results"}
        flakeRate: {type: number, nullable: true, description: "Of the results: failures of what also passed"}
        meanWaitSeconds: {type: number, nullable: true}
        meanDurationSeconds: {type: number, nullable: true, description: "Of builds that passed or failed"}
        meanArtifactBytes: {type: number, nullable: true, description: "Of all of a build's checked artifacts together"}
    Flake:
      type: object
      additionalProperties: false
      required: [signature, failures, variants, lastDay]
      properties:
        signature: {type: string}
        cause: {type: string, description: "A line of the log"}
        failures: {type: integer}
        variants: {type: array, items: {type: string}}
        lastDay: {type: string, format: date}
        lastPull: {type: integer}
    Exception:
      type: object
      additionalProperties: false
      required: [at, kind, pull, who, commit]
      properties:
        at: {type: string, format: date-time}
        kind: {type: string, enum: [override, merged around the gate]}
        pull: {type: integer}
        who: {type: string}
        commit: {type: string}
        about: {type: array, items: {type: string}, description: "What had not passed"}
        reason: {type: string}
    Config:
      type: object
      additionalProperties: false
      required: [file, text, loadedAt]
      properties:
        file: {type: string}
        text: {type: string, description: "YAML"}
        loadedAt: {type: string, format: date-time}
        reloadError: {type: string, description: "The faults of an edit that is not in use"}
        reloadErrorAt: {type: string, format: date-time}
    Quota:
      type: object
      additionalProperties: false
      required: [account, known, limit, remaining]
      properties:
        account: {type: string}
        known: {type: boolean, description: "GitHub has told this replica in this hour; if not, the numbers are 0"}
        limit: {type: integer}
        remaining: {type: integer}
        renewedAt: {type: string, format: date-time}
        pausedUntil: {type: string, format: date-time, description: "The end of a rate limit that is being waited out"}
    ProjectList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Project"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    PullList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Pull"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    CommitList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Commit"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    CommentList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Comment"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    BranchList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Branch"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    UsageList:
      type: object
      additionalProperties: false
      required: [project, items, total, page, perPage]
      properties:
        project: {$ref: "#/components/schemas/Usage"}
        items: {type: array, items: {$ref: "#/components/schemas/Usage"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    FlakeList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Flake"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    ExceptionList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Exception"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
