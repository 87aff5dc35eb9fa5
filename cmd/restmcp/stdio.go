package main

import (
	"os"

	"github.com/spf13/cobra"

	"restmcp/cmd/internal/service"
)

// tokenVariable holds the local user's credential. A flag would show in the list of processes.
const tokenVariable = "RESTMCP_TOKEN"

func newStdioCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stdio",
		Short:   "Serve one local user over stdin and stdout",
		Long:    "Serve one local user over stdin and stdout, with their credential from " + tokenVariable + ".",
		Example: "  restmcp connect cursor --stdio",
		Args:    cobra.NoArgs,
	}
	source := addSourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := source.load(cmd)
		if err != nil {
			return err
		}
		return service.RunStdio(cmd.Context(), c, cmd.InOrStdin(), cmd.OutOrStdout(), os.Getenv(tokenVariable))
	}
	return cmd
}
