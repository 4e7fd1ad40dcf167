openapi: 3.0.3
info:
  title: ci-bot
  version: "1"
  description: >-
    What the dashboard shows, read-only. Later releases may add routes, keys and values of enumerations.
    Where people sign in, a request sees only the projects that its session's cookie may read, and the
    routes behind the admin's page answer 401 or 403 to all but committers.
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
        - {name: sort, in: query, description: "The figure to order the variants by, the worst first", schema: {type: string, default: machineHours, enum: [machineHours, passRate, flakeRate, wait, duration, artifactSize]}}
        - {name: base, in: query, description: "The branch whose artifact sizes are given; by default the built one that most pull requests go into", schema: {type: string}}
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
  /projects/{owner}/{name}/flaky-tests:
    get:
      operationId: flakyTests
      summary: The flaky tests, the costliest first; none for a project that shows no excerpts
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/days"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/FlakyTestList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/agents:
    get:
      operationId: agents
      summary: Failed builds by agent, first those that blame the machine most often; none for a project that shows no excerpts
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/days"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/AgentList"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /projects/{owner}/{name}/breakages:
    get:
      operationId: breakages
      summary: The branches' breakages; the open ones first, and the latest first
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/perPage"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/BreakageList"}}}}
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
    commit: {name: commit, in: path, required: true, description: "The id, or at least its first four digits", schema: {type: string}}
    branch: {name: branch, in: path, required: true, description: Its slashes may be escaped or not, schema: {type: string}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 1000000, default: 1}}
    perPage: {name: perPage, in: query, description: 50 unless the route says otherwise, schema: {type: integer, minimum: 1, maximum: 100}}
    days: {name: days, in: query, description: "The last so many days in UTC, today included", schema: {type: integer, minimum: 1, maximum: 366, default: 30}}
    q: {name: q, in: query, description: "Words, each of which is in the title or the author, or is the number", schema: {type: string}}
    standing: {name: standing, in: query, schema: {type: string, enum: [ready, underWay, failing, blocked]}}
    base: {name: base, in: query, description: A base branch, schema: {type: string}}
    failing: {name: failing, in: query, description: A variant whose run has ended without passing, schema: {type: string}}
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
        required: {type: boolean, description: "The gate waits for it without a command or a label having asked for it"}
    Cell:
      type: object
      additionalProperties: false
      required: [variant, state, description, required]
      properties:
        variant: {type: string}
        state: {$ref: "#/components/schemas/State"}
        description: {type: string}
        commit: {type: string, description: "On a branch: the head that the result is of"}
        required: {type: boolean, description: "The gate of this pull request or branch waits for it"}
        exemption: {type: string, enum: [otherBranch, unlabelled, untouched, optional, manual, notAskedFor], description: "Why it is not required"}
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
        standing: {type: string, enum: [ready, underWay, failing, blocked, merged, closed], description: "`blocked` waits for a person: a command, an approval, an unhold, the removal of a label, or the end of a draft or a conflict"}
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
        blockingLabels: {type: array, items: {type: string}}
        oldEnoughAt: {type: string, format: date-time, description: "While `gate.minAge` keeps it closed: when that ends"}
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
        latest: {type: boolean, description: "Of its variant on this commit; never a trial"}
        setAside:
          type: object
          description: "Set for the latest run on the present head, if the gate does not go by its result"
          additionalProperties: false
          required: [state, reason]
          properties:
            state: {$ref: "#/components/schemas/State"}
            reason: {type: string}
        trial:
          type: object
          description: "Only for a run that does not count"
          additionalProperties: false
          required: [purpose]
          properties:
            purpose: {type: string, enum: [try, search]}
            options: {type: array, items: {type: string}, description: "As they were typed"}
        by: {type: string, description: "Who asked; none for an automatic run"}
        unasked: {type: boolean, description: "It is a build of a search, or a victim's rerun"}
        scheduled: {type: boolean, description: "Its job's schedule started it"}
        retry: {type: integer, description: "Which automatic retry it is"}
        retryReason: {type: string, description: "Markdown: what the retry came after"}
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
      required: [verdict, excused]
      properties:
        verdict: {type: string, description: "Markdown: every verdict, also those of the children"}
        note: {type: string, description: "Markdown: what holds for the run as a whole"}
        excused: {type: boolean, description: "Every failure is listed and excused. It opens no gate"}
        cause: {type: string, description: "The one line of the failure that matters most, here or in a child"}
        stage: {type: string}
        agent: {type: string}
        verdicts: {type: array, items: {$ref: "#/components/schemas/Verdict"}, description: "On this build's own failures, the most urgent first"}
        children: {type: array, items: {$ref: "#/components/schemas/Child"}}
        problems: {type: array, items: {type: string}, description: "Broken artifact rules"}
        tests: {type: array, items: {type: string}, description: "The first that failed"}
        failedTests: {type: integer}
        excerpt: {type: array, items: {type: string}, description: "Lines of the log"}
    Child:
      type: object
      additionalProperties: false
      required: [name, buildUrl]
      properties:
        name: {type: string}
        buildUrl: {type: string}
        cause: {type: string}
        stage: {type: string}
        agent: {type: string}
        verdicts: {type: array, items: {$ref: "#/components/schemas/Verdict"}, description: "On this build's own failures, the most urgent first"}
        tests: {type: array, items: {type: string}, description: "The first that failed"}
        failedTests: {type: integer}
        excerpt: {type: array, items: {type: string}, description: "Lines of the log"}
    Verdict:
      type: object
      additionalProperties: false
      required: [kind, excused, text]
      properties:
        kind: {type: string, enum: [conflict, new, flakyHere, unknown, otherPulls, fixedOnBase, base, flaky, infrastructure]}
        excused: {type: boolean, description: "The change does not seem to be the cause"}
        text: {type: string, description: "Markdown: whose the failures are, and what to do"}
        error: {type: string, description: "The one line of a failure that is no test's"}
        tests: {type: array, items: {$ref: "#/components/schemas/FailedTest"}}
    FailedTest:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        cause: {type: string}
    FlakyTest:
      type: object
      additionalProperties: false
      required: [name, failures, pulls, machineHours, variants, lastDay]
      properties:
        name: {type: string}
        cause: {type: string, description: "Of its latest failure"}
        failures: {type: integer, description: "Those that were shown to be flaky"}
        pulls: {type: integer, description: "The pull requests on which it first did so in these days"}
        machineHours: {type: number, description: "Of the builds that it failed, shared evenly among each build's failures"}
        variants: {type: array, items: {type: string}}
        lastDay: {type: string, format: date}
    Agent:
      type: object
      additionalProperties: false
      required: [name, failures, infrastructure, lastDay]
      properties:
        name: {type: string}
        failures: {type: integer, description: "Failed builds, children included"}
        infrastructure: {type: integer, description: "Of those, the ones whose logs blame the machine"}
        cause: {type: string, description: "The latest line that blamed the machine"}
        lastDay: {type: string, format: date}
    Comment:
      type: object
      additionalProperties: false
      required: [id, at]
      properties:
        id: {type: string}
        author: {type: string, description: "None for a notice of ci-bot's own"}
        at: {type: string, format: date-time}
        commands: {type: array, items: {$ref: "#/components/schemas/Command"}}
        reply: {type: string, description: "Markdown. It is given also where ci-bot posts none, as for a stranger who is refused again"}
    Command:
      type: object
      additionalProperties: false
      required: [verb, text, outcome]
      properties:
        verb: {type: string, enum: [run, try, cancel, help, ok, hold, unhold, override, override cancel, merge, merge cancel, blame, pause, resume, recover, unknown], description: "`unknown` is a near miss of a verb"}
        text: {type: string, description: "As ci-bot read it"}
        outcome: {type: string, enum: [waiting, obeyed, refused]}
        refusal: {type: string, enum: [forbidden, issue, closed, edited, limit, rate, reason, commit, head, unclear, late, needless, empty, unknown, verb, ambiguous, exception, excepted, misplaced, unsupported, branch, no options, option, value, repeated, options,
          unlisted, companions, companion closed, companion unreadable, companion unapproved, companion head, page]}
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
        firstBaseArtifactBytes: {type: number, description: "The same in the base branch's first build of the period"}
        baseArtifactBytes: {type: number, description: "The same in its last"}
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
        baseArtifactBytes: {type: number, description: "The same in the base branch's last build of the day"}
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
    Breakage:
      type: object
      additionalProperties: false
      required: [id, branch, state, open, since, commit, variants, finding, builds, holdsUp]
      properties:
        id: {type: string}
        branch: {type: string}
        state: {type: string, enum: [searching, culprit, range, environment]}
        open: {type: boolean, description: "The branch is still taken to have it"}
        since: {type: string, format: date-time}
        commit: {type: string, description: "The head that first showed it"}
        variants: {type: array, items: {type: string}}
        cause: {type: string}
        finding: {type: string, description: "Markdown"}
        waitsFor: {type: string, enum: [budget, people, pause], description: "Why the search's next build may not start yet"}
        culprit:
          type: object
          additionalProperties: false
          required: [commit]
          properties:
            commit: {type: string}
            pull: {type: integer}
            author: {type: string}
        range:
          type: object
          additionalProperties: false
          required: [until]
          properties:
            after: {type: string, description: "The newest commit that is known to be good"}
            until: {type: string}
            commits: {type: integer}
        builds:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [commit, result, buildUrl]
            properties:
              commit: {type: string}
              result: {type: string, enum: [good, bad, skipped]}
              buildUrl: {type: string}
        mendedIn: {type: string}
        mendedAt: {type: string, format: date-time}
        holdsUp: {type: array, items: {type: integer}, description: "Open pull requests"}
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
        base: {type: string, description: "The branch whose artifact sizes are given"}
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
    FlakyTestList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/FlakyTest"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    AgentList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        total: {type: integer}
        page: {type: integer}
        perPage: {type: integer}
        next: {type: string}
        previous: {type: string}
    BreakageList:
      type: object
      additionalProperties: false
      required: [items, total, page, perPage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Breakage"}}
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
