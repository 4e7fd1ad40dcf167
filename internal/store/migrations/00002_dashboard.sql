-- +goose Up

-- revision goes up with each save of the subject or of its runs.
ALTER TABLE subjects ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
CREATE INDEX subjects_open ON subjects (repository, subject) WHERE closed_at IS NULL;

-- progress is a run's activity while it is under way, then "due" until it is in the tallies, and then empty.
ALTER TABLE runs ADD COLUMN progress TEXT NOT NULL DEFAULT 'due';
CREATE INDEX runs_by_progress ON runs (progress, asked_at) WHERE progress <> '';

-- build is the number of a build under way, where that is all that the watcher needs to know of its run.
ALTER TABLE runs ADD COLUMN build BIGINT NOT NULL DEFAULT 0;

-- From here on, runs.result is also set for an error on a branch.

-- 3 is the stage of a comment that is done.
CREATE INDEX comments_unanswered ON comments (said_at) WHERE stage < 3;

-- notable_in is the repository, for an override or a merge around the gate.
ALTER TABLE audit ADD COLUMN notable_in TEXT NOT NULL DEFAULT '';
UPDATE audit SET notable_in = rtrim(rtrim(subject, '0123456789'), '#')
    WHERE lasting AND (data LIKE '%"kind":"override"%' OR data LIKE '%"kind":"merged around the gate"%');
CREATE INDEX audit_notable ON audit (notable_in, recorded_at) WHERE notable_in <> '';

ALTER TABLE spending ADD COLUMN account TEXT NOT NULL DEFAULT '';
CREATE INDEX spending_by_account ON spending (account, spent_at);

-- Sums over the runs that ended on one day, counted from 1970 in UTC. The columns are those of ci.Tally.
CREATE TABLE tallies (
    repository TEXT NOT NULL,
    day        BIGINT NOT NULL,
    variant    TEXT NOT NULL,
    passed     BIGINT NOT NULL,
    failed     BIGINT NOT NULL,
    errors     BIGINT NOT NULL,
    flaky      BIGINT NOT NULL,
    builds     BIGINT NOT NULL,
    waited_ms  BIGINT NOT NULL,
    used_ms    BIGINT NOT NULL,
    judged_ms  BIGINT NOT NULL,
    wasted_ms  BIGINT NOT NULL,
    sized      BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    PRIMARY KEY (repository, day, variant)
);

-- How often an error came and went on one commit. cause and subject are those of the day's last.
CREATE TABLE flakes (
    repository TEXT NOT NULL,
    day        BIGINT NOT NULL,
    signature  TEXT NOT NULL,
    variant    TEXT NOT NULL,
    failures   BIGINT NOT NULL,
    cause      TEXT NOT NULL,
    subject    TEXT NOT NULL,
    PRIMARY KEY (repository, day, signature, variant)
);
