package cli

import (
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // as upstream's kubectl has
	componentcli "k8s.io/component-base/cli"
	kubectl "k8s.io/kubectl/pkg/cmd"
	kubectlutil "k8s.io/kubectl/pkg/cmd/util"
)

// KubectlName is the name under which this binary is kubectl.
const KubectlName = "kubectl"

// Kubectl is upstream's kubectl, on this process's arguments and variables.
func Kubectl() int {
	if err := componentcli.RunNoErrOutput(kubectl.NewDefaultKubectlCommand()); err != nil {
		kubectlutil.CheckErr(err)
		return exitFailed
	}
	return exitPassed
}

func (a *app) kubectlCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kubectl [ARG...]",
		Short:              "Run the built-in kubectl on the current folder's environment",
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			runner, err := a.runner()
			if err != nil {
				return err
			}
			variables, err := runner.Variables(".")
			if err != nil && needsNoCluster(args) {
				variables, err = append(os.Environ(), "KUBECONFIG="+os.DevNull, "KUBERC=off"), nil
			}
			if err != nil {
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			// kubectl reads its variables as the process starts.
			return syscall.Exec(self, append([]string{KubectlName}, args...), withoutRepeats(variables))
		},
	}
}

func needsNoCluster(args []string) bool {
	return len(args) == 0 || slices.Contains([]string{"kustomize", "help", "--help", "-h"}, args[0]) || args[0] == "version" && slices.Contains(args, "--client")
}

// withoutRepeats keeps the last entry for each name, as os/exec does.
func withoutRepeats(variables []string) []string {
	return (&exec.Cmd{Env: variables}).Environ()
}
