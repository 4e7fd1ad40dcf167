-- +goose Up

-- github_id is the id of the repository that the records under this name belong to, or 0 until GitHub has told.
-- github_name is what GitHub calls that repository now, in lower case.
-- doubted_at is when something suggested that either has changed, or 0 if GitHub has been asked since.
ALTER TABLE repositories ADD COLUMN github_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE repositories ADD COLUMN github_name TEXT NOT NULL DEFAULT '';
ALTER TABLE repositories ADD COLUMN doubted_at BIGINT NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX repositories_by_id ON repositories (github_id) WHERE github_id <> 0;

-- From here on, a pruned comment keeps its row, with the stage 100. Earlier formats deleted it, so a
-- comment from before pruned_before is not stored. 0 is for the next start to replace with that time.
ALTER TABLE repositories ADD COLUMN pruned_before BIGINT;
UPDATE repositories SET pruned_before = 0;
