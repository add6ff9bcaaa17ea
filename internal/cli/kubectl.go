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
		RunE:               func(_ *cobra.Command, args []string) error { return a.becomeKubectl(args, needsNoCluster(args)) },
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			// kubectl takes the same request. Past its first word it asks the cluster, so there must be one.
			_ = a.becomeKubectl(slices.Concat(os.Args[1:2], args, []string{typed}), len(args) == 0)
			return nil, cobra.ShellCompDirectiveDefault
		},
	}
}

// becomeKubectl returns only if it fails.
func (a *app) becomeKubectl(args []string, evenIfDown bool) error {
	manager, err := a.manager()
	if err != nil {
		return err
	}
	variables, err := manager.Variables(".")
	if err != nil && evenIfDown {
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
}

func needsNoCluster(args []string) bool {
	return len(args) == 0 || slices.Contains([]string{"kustomize", "help", "--help", "-h"}, args[0]) || args[0] == "version" && slices.Contains(args, "--client")
}

// withoutRepeats keeps the last entry for each name, as os/exec does.
func withoutRepeats(variables []string) []string {
	return (&exec.Cmd{Env: variables}).Environ()
}
