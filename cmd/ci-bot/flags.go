package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// days is a flag for a length of time that may also be given in days: 90d.
type days time.Duration

const day = 24 * time.Hour

func (d *days) Set(text string) error {
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		count, err := strconv.ParseUint(digits, 10, 16)
		*d = days(time.Duration(count) * day)
		return err
	}
	length, err := time.ParseDuration(text)
	*d = days(length)
	return err
}

func (d *days) String() string { return fmt.Sprintf("%gd", float64(*d)/float64(day)) }

func (d *days) Type() string { return "duration" }

// format is the flag --output.
type format struct{ json bool }

func (f *format) Set(text string) error {
	if f.json = text == "json"; !f.json && text != "text" {
		return errors.New("must be text or json")
	}
	return nil
}

func (f *format) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

func (f *format) Type() string { return "format" }
