-- +goose Up

-- A row for each browser that is signed in to the dashboard. hash is the SHA-256 of its cookie.
CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    user_id    BIGINT NOT NULL,
    login      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
