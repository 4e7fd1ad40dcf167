-- +goose Up

-- One row for each failure of a run. Rows outlive their runs, since a proof of flakiness holds for 30 days.
-- test is empty for an error that is no test's. author is a pull request's, in lower case.
-- proof is a ci.Proof, or empty.
CREATE TABLE failures (
    run        TEXT NOT NULL,
    signature  TEXT NOT NULL,
    test       TEXT NOT NULL,
    repository TEXT NOT NULL,
    scope      TEXT NOT NULL,
    subject    TEXT NOT NULL,
    author     TEXT NOT NULL,
    variant    TEXT NOT NULL,
    sha        TEXT NOT NULL,
    asked_at   BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    proof      TEXT NOT NULL,
    PRIMARY KEY (run, signature, test)
);
CREATE INDEX failures_alike ON failures (scope, signature, test, ended_at);
CREATE INDEX failures_by_age ON failures (repository, ended_at);
CREATE INDEX failures_proven ON failures (repository, signature, test, variant, ended_at) WHERE proof <> '';
CREATE INDEX failures_proven_by_subject ON failures (subject, test) WHERE proof <> '';

-- Runs whose failures have yet to be recorded, or checked for flakiness. That includes all from earlier formats.
CREATE TABLE unweighed_runs (run TEXT PRIMARY KEY);
INSERT INTO unweighed_runs (run) SELECT run FROM reports WHERE signature <> '';
DROP INDEX reports_by_signature;

-- Daily sums over the failures of a test that were shown to be flaky. pulls counts a pull request only once, on the
-- day of its first. cause is that of the day's last.
CREATE TABLE flaky_tests (
    repository TEXT NOT NULL,
    day        BIGINT NOT NULL,
    test       TEXT NOT NULL,
    variant    TEXT NOT NULL,
    failures   BIGINT NOT NULL,
    pulls      BIGINT NOT NULL,
    lost_ms    BIGINT NOT NULL,
    cause      TEXT NOT NULL,
    PRIMARY KEY (repository, day, test, variant)
);

-- Daily sums over the builds that failed on a Jenkins agent. cause is the day's last line that blamed the machine.
CREATE TABLE agent_failures (
    repository     TEXT NOT NULL,
    day            BIGINT NOT NULL,
    agent          TEXT NOT NULL,
    failures       BIGINT NOT NULL,
    infrastructure BIGINT NOT NULL,
    cause          TEXT NOT NULL,
    PRIMARY KEY (repository, day, agent)
);
