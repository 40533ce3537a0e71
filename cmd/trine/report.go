package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// A report is a subcommand's result: its String for people, and its JSON for scripts.
type report interface{ String() string }

// jsonFlag adds --json, and returns a function that prints a report as it asks.
func jsonFlag(cmd *cobra.Command) (show func(report) error) {
	asJSON := cmd.Flags().Bool("json", false, "print the result as one JSON object")
	return func(r report) error {
		if *asJSON {
			return json.NewEncoder(os.Stdout).Encode(r)
		}
		_, err := fmt.Print(r)
		return err
	}
}

// duration words seconds to three digits.
func duration(seconds float64) time.Duration {
	d, unit := time.Duration(seconds*float64(time.Second)), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
