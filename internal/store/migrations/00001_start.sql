-- One text serves SQLite and PostgreSQL. Times are milliseconds since 1970; audit has microseconds.
-- A "data" column holds the whole record as JSON; those beside it are copies for queries.

-- +goose Up
CREATE TABLE repositories (
    name   TEXT PRIMARY KEY,
    since  BIGINT NOT NULL,
    config TEXT NOT NULL,
    data   TEXT NOT NULL
);

CREATE TABLE subjects (
    subject    TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    sha        TEXT NOT NULL,
    closed_at  BIGINT,
    data       TEXT NOT NULL
);
CREATE INDEX subjects_by_commit ON subjects (repository, sha);
CREATE INDEX subjects_closed ON subjects (closed_at) WHERE closed_at IS NOT NULL;

-- scope is "owner/name#" for a pull request, and "owner/name@branch" for a branch.
-- attempt is equal for runs that should come to the same: one commit, base and definition.
-- result is set only where a build passed or failed.
-- line names the job, with maxConcurrent, of which the run holds or awaits a slot.
CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    subject     TEXT NOT NULL,
    serial      BIGINT NOT NULL,
    archived    BOOLEAN NOT NULL,
    asked_at    BIGINT NOT NULL,
    scope       TEXT NOT NULL,
    variant     TEXT NOT NULL,
    attempt     TEXT NOT NULL,
    result      TEXT NOT NULL,
    examining   TEXT NOT NULL,
    line        TEXT NOT NULL,
    line_at     BIGINT NOT NULL,
    line_most   INTEGER NOT NULL,
    granted     BOOLEAN NOT NULL DEFAULT FALSE,
    job         TEXT NOT NULL,
    watch_until BIGINT,
    data        TEXT NOT NULL
);
CREATE INDEX runs_by_subject ON runs (subject, archived, serial);
CREATE INDEX runs_watched ON runs (watch_until, job) WHERE watch_until IS NOT NULL;
CREATE INDEX runs_in_line ON runs (line) WHERE line <> '';
CREATE INDEX runs_with_results ON runs (scope, variant, asked_at) WHERE result <> '';

CREATE TABLE reports (
    run        TEXT PRIMARY KEY,
    subject    TEXT NOT NULL,
    repository TEXT NOT NULL,
    signature  TEXT NOT NULL,
    sized      BOOLEAN NOT NULL,
    made_at    BIGINT NOT NULL,
    data       TEXT NOT NULL
);
CREATE INDEX reports_by_subject ON reports (subject);
CREATE INDEX reports_by_signature ON reports (repository, signature, made_at) WHERE signature <> '';

-- speaker is the repository and the login; weight, how many commands count towards their limit.
CREATE TABLE comments (
    subject TEXT NOT NULL,
    id      TEXT NOT NULL,
    stage   INTEGER NOT NULL,
    speaker TEXT NOT NULL DEFAULT '',
    said_at BIGINT NOT NULL DEFAULT 0,
    weight  INTEGER NOT NULL DEFAULT 0,
    data    TEXT NOT NULL,
    PRIMARY KEY (subject, id)
);
CREATE INDEX comments_by_stage ON comments (subject, stage);
CREATE INDEX comments_by_speaker ON comments (speaker, said_at);

-- A hint that a status was overwritten has a commit for its subject.
CREATE TABLE hints (
    subject TEXT NOT NULL,
    hint    TEXT NOT NULL,
    serial  BIGINT NOT NULL,
    PRIMARY KEY (subject, hint)
);

CREATE TABLE statuses (
    repository TEXT NOT NULL,
    sha        TEXT NOT NULL,
    name       TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    data       TEXT NOT NULL,
    PRIMARY KEY (repository, sha, name)
);
CREATE INDEX statuses_by_age ON statuses (written_at);

CREATE TABLE posts (
    subject TEXT NOT NULL,
    name    TEXT NOT NULL,
    data    TEXT NOT NULL,
    PRIMARY KEY (subject, name)
);

CREATE TABLE audit (
    subject     TEXT NOT NULL,
    recorded_at BIGINT NOT NULL,
    serial      INTEGER NOT NULL,
    lasting     BOOLEAN NOT NULL,
    data        TEXT NOT NULL
);
CREATE INDEX audit_by_subject ON audit (subject, recorded_at, serial);

CREATE TABLE spending (
    spent_at BIGINT NOT NULL,
    stranger BOOLEAN NOT NULL
);

CREATE TABLE marks (
    name   TEXT PRIMARY KEY,
    moment BIGINT NOT NULL
);

CREATE TABLE work (
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    generation BIGINT NOT NULL,
    due        BIGINT NOT NULL,
    token      TEXT NOT NULL,
    failures   INTEGER NOT NULL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX work_by_due ON work (kind, due);
