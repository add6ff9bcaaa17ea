package cli

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // as upstream's kubectl has
	componentcli "k8s.io/component-base/cli"
	"k8s.io/component-base/logs"
	kubectl "k8s.io/kubectl/pkg/cmd"
	kubectlutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/seatrial/seatrial/internal/api/event"
	_ "github.com/seatrial/seatrial/internal/cli/english" // acts in its init function
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/kube"
)

// KubectlName is the name under which this binary is kubectl.
const KubectlName = "kubectl"

// Kubectl is upstream's kubectl, on this process's arguments and variables.
func Kubectl() int {
	// Plug-ins and .kuberc are looked for before the flags are parsed. A bad -v is reported then.
	_, _ = logs.GlogSetter(kubectl.GetLogVerbosity(os.Args))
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
		RunE: func(command *cobra.Command, args []string) error {
			if !needsNoCluster(args) {
				a.warnIfStalled(command.Context())
			}
			if err := command.Context().Err(); err != nil {
				return err
			}
			return a.execKubectl(args, needsNoCluster(args))
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			// kubectl takes the same request. Past its first word it asks the cluster, so there must be one.
			_ = a.execKubectl(slices.Concat(os.Args[1:2], args, []string{typed}), len(args) == 0)
			return nil, cobra.ShellCompDirectiveDefault
		},
	}
}

// warnIfStalled names the process that hangs, where kubectl would only report a timeout. Other errors are left to execKubectl.
func (a *app) warnIfStalled(ctx context.Context) {
	manager, err := a.manager()
	if err != nil {
		return
	}
	manager.Emit = func(event.Event) {} // execKubectl says if the cluster has died.
	status, err := manager.Status(".")
	if err != nil || status.State == nil {
		return
	}
	if !cluster.Lookup(status.State.Cluster.Provider).LinkedKubernetes || !isSilent(ctx, status.State.Kubeconfig) {
		return
	}
	status, err = manager.Examine(ctx, ".")
	if err != nil || !status.Stalled {
		return
	}
	for _, problem := range status.Problems {
		a.report.Emit(event.Warning{Text: problem})
	}
}

// isSilent costs one request, whereas examining the processes would slow down every kubectl.
func isSilent(ctx context.Context, kubeconfig string) bool {
	client, err := kube.New([]byte(kubeconfig))
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return client.Typed.Discovery().RESTClient().Get().AbsPath("/livez/ping").Do(ctx).Error() != nil
}

// execKubectl replaces this process with kubectl. It returns only if that fails.
func (a *app) execKubectl(args []string, evenIfDown bool) error {
	manager, err := a.manager()
	if err != nil {
		return err
	}
	variables, err := manager.Variables(".")
	if err != nil {
		if !evenIfDown {
			return err
		}
		variables = append(os.Environ(), "KUBECONFIG="+os.DevNull, "KUBERC=off")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// kubectl reads its variables as the process starts.
	return syscall.Exec(self, append([]string{KubectlName}, args...), dedupEnv(variables))
}

func needsNoCluster(args []string) bool {
	if len(args) == 0 {
		return true
	}
	switch args[0] {
	case "kustomize", "help", "--help", "-h":
		return true
	case "version":
		return slices.Contains(args, "--client")
	}
	return false
}

// dedupEnv keeps the last entry for each name, as os/exec does.
func dedupEnv(variables []string) []string {
	return (&exec.Cmd{Env: variables}).Environ()
}
