package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"restmcp/adapter"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check", Short: "Start up short of listening, and report every error and warning", Args: cobra.NoArgs}
	source := addSourceFlags(cmd)
	strict := cmd.Flags().Bool("strict", false, "fail on a warning too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := source.load(cmd)
		if err != nil {
			return err
		}
		a, err := adapter.New(cmd.Context(), c, adapter.Options{})
		if err != nil {
			return err
		}
		defer a.Close()
		s := a.Summary()
		printWarnings(cmd.ErrOrStderr(), s.Warnings)
		printSummary(cmd.OutOrStdout(), s)
		if *strict && len(s.Warnings) > 0 {
			return fmt.Errorf("failed: %s, and --strict is set", count(len(s.Warnings), "warning"))
		}
		if len(s.Warnings) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "ok, with %s\n", count(len(s.Warnings), "warning"))
		} else {
			fmt.Fprintln(cmd.OutOrStdout(), "ok")
		}
		return nil
	}
	return cmd
}

func printWarnings(out io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(out, "warning:", warning)
	}
}

func printSummary(out io.Writer, s adapter.Summary) {
	need := "if they have one"
	if s.NeedsKey {
		need = "for every call"
	}
	fmt.Fprintf(out, `Endpoint:  %s
API:       %s
Tools:     %d. %s
Key:       callers send %q, %s
           the API gets it in %s
Proxy:     route %s
`, s.Endpoint, strings.Join(s.Origins, ", "), s.Tools, describeList(s), s.KeyHeader, need,
		strings.Join(s.KeyPlaces, "; or in "), strings.Join(s.Paths, ", "))
}
