-- +goose Up

-- data says which of the repository's builds may not be sent.
CREATE TABLE pauses (
    repository TEXT PRIMARY KEY,
    data       TEXT NOT NULL
);
