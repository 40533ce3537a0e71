package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// A report is a subcommand's result: its String for people, and its JSON for scripts.
type report interface{ String() string }

func jsonFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("json", false, "print the result as one JSON object")
}

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

func show(cmd *cobra.Command, r report) (err error) {
	if wantsJSON(cmd) {
		err = json.NewEncoder(os.Stdout).Encode(r)
	} else {
		_, err = fmt.Print(r)
	}
	if unwritten := (*fs.PathError)(nil); errors.As(err, &unwritten) {
		return fmt.Errorf("cannot write standard output: %w", unwritten.Err)
	}
	return err
}

// duration rounds seconds to three digits.
func duration(seconds float64) time.Duration {
	d, unit := time.Duration(seconds*float64(time.Second)), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
