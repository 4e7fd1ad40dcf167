// Package config carries the shipped jobs.yaml into the binary, so that the
// demo runs from any folder.
package config

import _ "embed"

// Jobs is the text of jobs.yaml.
//
//go:embed jobs.yaml
var Jobs []byte
