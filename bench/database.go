package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"
)

func isPostgres(database string) bool { return strings.Contains(database, "://") }

// withConnection runs use on one connection to a SQLite file or a PostgreSQL URL.
func withConnection(ctx context.Context, database string, use func(*sql.Conn) error) error {
	driver := "sqlite"
	if isPostgres(database) {
		driver = "pgx"
	}
	db, err := sql.Open(driver, database)
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err == nil {
		err = errors.Join(use(conn), conn.Close())
	}
	return errors.Join(err, db.Close())
}

func scan(ctx context.Context, database, query string, target any) error {
	return withConnection(ctx, database, func(conn *sql.Conn) error { return conn.QueryRowContext(ctx, query).Scan(target) })
}

func number(ctx context.Context, database, query string) (n int, err error) {
	err = scan(ctx, database, query, &n)
	return n, err
}

func execute(ctx context.Context, database, statement string) error {
	return withConnection(ctx, database, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	})
}

// onPostgres runs use on a copy of a database of the server, and then drops the copy.
func (b *bench) onPostgres(ctx context.Context, original string, use func(name, url string) error) error {
	address, err := url.Parse(b.postgres)
	if err != nil || !isPostgres(b.postgres) {
		return errors.New("-postgres must be a postgres:// URL")
	}
	name := "ci_bot_bench_" + strings.ToLower(rand.Text())
	if err := execute(ctx, b.postgres, `CREATE DATABASE `+name+` TEMPLATE `+original); err != nil {
		return err
	}
	address.Path = "/" + name
	return errors.Join(use(name, address.String()), execute(context.WithoutCancel(ctx), b.postgres, `DROP DATABASE `+name+` WITH (FORCE)`))
}
