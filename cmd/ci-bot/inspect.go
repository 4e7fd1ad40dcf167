package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"ci-bot/internal/artifact"
)

const (
	unknownFormat = "unknown"
	shownParts    = 10
)

// inspection is what a file holds, in the form of --output json.
type inspection struct {
	*artifact.Binary
	Base   *comparison `json:"base,omitempty"`
	Faults []string    `json:"faults"`
}

type comparison struct {
	Size       int64             `json:"size"`
	Growth     int64             `json:"growth"`
	Sections   []artifact.Change `json:"sections"`
	Namespaces []artifact.Change `json:"namespaces"`
}

func inspectCommand() *cobra.Command {
	var exports, defines []string
	var output format
	cmd := &cobra.Command{
		Use:   "inspect FILE [BASE]",
		Short: "Show a built file's size and undefined symbols, and what grew since BASE",
		Long: `Show a built file's size and undefined symbols, and what grew since BASE.

Symbols are read from ELF, Mach-O, PE and static archives; any other file has only a size.
--exports and --defines check what the config's keys of those names do, and exit 1 on a fault.`,
		Example: "  ci-bot inspect --exports MXGetLastError --defines 'mxnet::*' build/libmxnet.so old/libmxnet.so",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := inspect(args, exports, defines)
			if err != nil {
				return err
			}
			if output.json {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				if err := encoder.Encode(found); err != nil {
					return err
				}
			} else {
				found.print(cmd)
			}
			if len(found.Faults) > 0 {
				return fmt.Errorf("%s breaks %d of %d rules", args[0], len(found.Faults), len(exports)+len(defines))
			}
			return nil
		},
	}
	cmd.Flags().VarP(&output, "output", "o", "text or json")
	// Not split at commas, which C++ names have.
	cmd.Flags().StringArrayVar(&exports, "exports", nil, "a `name` that must be exported, where * stands for anything; repeat for more")
	cmd.Flags().StringArrayVar(&defines, "defines", nil, "a `pattern` among which nothing may be undefined; repeat for more")
	return cmd
}

func inspect(paths, exports, defines []string) (inspection, error) {
	file, err := readBinary(paths[0])
	if err != nil {
		return inspection{}, err
	}
	if file.Format == unknownFormat && len(exports)+len(defines) > 0 {
		return inspection{}, fmt.Errorf("%s: %w", paths[0], artifact.ErrUnknownFormat)
	}
	found := inspection{Binary: file, Faults: append([]string{}, file.CheckExports(exports)...)}
	found.Faults = append(found.Faults, file.CheckDefines(defines)...)
	if len(paths) > 1 {
		base, err := readBinary(paths[1])
		if err != nil {
			return inspection{}, err
		}
		found.Base = &comparison{
			Size: base.Size, Growth: file.Size - base.Size,
			Sections:   artifact.Changes(file.Sections, base.Sections),
			Namespaces: artifact.Changes(file.Namespaces, base.Namespaces),
		}
	}
	return found, nil
}

func readBinary(path string) (*artifact.Binary, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	binary, err := artifact.Read(file, info.Size())
	if errors.Is(err, artifact.ErrUnknownFormat) {
		symbols, parts := []artifact.Symbol{}, []artifact.Part{}
		return &artifact.Binary{Format: unknownFormat, Size: info.Size(), Exported: symbols, Undefined: symbols, Sections: parts, Namespaces: parts}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return binary, nil
}

func (i inspection) print(cmd *cobra.Command) {
	cmd.Printf("Size:      %s (%s bytes)\n", humanize.Bytes(uint64(i.Size)), humanize.Comma(i.Size))
	if i.Base != nil {
		share := ""
		if i.Base.Size > 0 {
			share = fmt.Sprintf(" (%+.1f%%)", 100*float64(i.Base.Growth)/float64(i.Base.Size))
		}
		cmd.Printf("Change:    %s%s from %s\n", signedBytes(i.Base.Growth), share, humanize.Bytes(uint64(i.Base.Size)))
	}
	cmd.Printf("Format:    %s\n", i.Format)
	if i.Format == unknownFormat {
		return
	}
	cmd.Printf("Exported:  %d\nUndefined: %d\n", len(i.Exported), len(i.Undefined))
	for _, symbol := range i.Undefined {
		cmd.Printf("    %s\n", artifact.Printable(symbol.Demangled, artifact.MaxDemangled))
	}
	if i.Base != nil {
		printGrowth(cmd, "Sections", i.Base.Sections)
		printGrowth(cmd, "Namespaces", i.Base.Namespaces)
	}
	if len(i.Faults) > 0 {
		cmd.Println()
	}
	for _, fault := range i.Faults {
		cmd.Println(fault)
	}
}

func printGrowth(cmd *cobra.Command, title string, changes []artifact.Change) {
	for rank, c := range changes[:min(len(changes), shownParts)] {
		if c.Growth < 0 {
			return
		}
		if rank == 0 {
			cmd.Printf("\n%s that grew most:\n", title)
		}
		cmd.Printf("    %8s  %s (now %s)\n", signedBytes(c.Growth), c.Name, humanize.Bytes(uint64(c.Size)))
	}
}

func signedBytes(n int64) string {
	if n < 0 {
		return "-" + humanize.Bytes(uint64(-n))
	}
	return "+" + humanize.Bytes(uint64(n))
}
