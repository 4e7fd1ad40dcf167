-- +goose Up

-- A copy of each ci.Breakage, for subjects other than the head that follows it. stands is ci.Breakage.Stands, and
-- is_open is ci.Breakage.Open.
CREATE TABLE breakages (
    id         TEXT PRIMARY KEY,
    subject    TEXT NOT NULL,
    repository TEXT NOT NULL,
    branch     TEXT NOT NULL,
    began_at   BIGINT NOT NULL,
    stands     BOOLEAN NOT NULL,
    is_open    BOOLEAN NOT NULL,
    revision   BIGINT NOT NULL,
    data       TEXT NOT NULL
);
CREATE INDEX breakages_by_branch ON breakages (repository, branch, is_open, began_at);
CREATE INDEX breakages_by_subject ON breakages (subject);

-- The builds that were taken from a day's budget. rerun is set for a victim's.
CREATE TABLE unasked_builds (
    run        TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    granted_at BIGINT NOT NULL,
    rerun      BOOLEAN NOT NULL
);
CREATE INDEX unasked_builds_by_age ON unasked_builds (repository, granted_at);
