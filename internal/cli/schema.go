package cli

import (
	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/project/config"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON schema of seatrial.yaml, for editors",
		Long: `Prints the JSON schema of seatrial.yaml. Save it as seatrial.schema.json beside
that file, and make this the file's first line:

  # yaml-language-server: $schema=seatrial.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.FileSchema().JSON()
			if err != nil {
				return err
			}
			return a.report.Verbatim(schema)
		},
	}
}
