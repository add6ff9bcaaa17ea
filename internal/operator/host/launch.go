package host

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/sys/process"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

var (
	// machinesOwn are variables that describe the container and not the program, and would cripple a compiler.
	machinesOwn  = []string{"PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "GOMAXPROCS", "GOMEMLIMIT"}
	electionFlag = regexp.MustCompile(`^(--?(enable-)?leader-elect(ion)?)(=true)?$`)
)

// Launch is the first argument of the launcher, as JSON. The others are the command's.
type Launch struct {
	Program, Dir, Hostname string
	Mounts                 []Mount
	// SocketDir is set for a command with a network of its own. Its sockets join the Inbound
	// and the Outbound ports on that network's loopback to this machine.
	SocketDir         string
	Inbound, Outbound []int
}

// Mount shows a file or folder of this machine at another path.
type Mount struct{ Source, Target string }

// InboundSocket names the launcher's socket for a port. It sends a byte once it has reached the command.
func InboundSocket(port int) string { return fmt.Sprintf("in-%d.sock", port) }

// OutboundSocket names the runner's socket for a port.
func OutboundSocket(port int) string { return fmt.Sprintf("out-%d.sock", port) }

// run returns the command's exit status. It asks the command to stop when a.wanted ends, and kills it when alive does.
func (c *container) run(alive context.Context, a *attempt) (int, error) {
	if err := c.CheckPorts(alive, c.ports); err != nil {
		return 0, err
	}
	// An earlier start of the command may have been the leader.
	if err := operator.ReleaseLeases(alive, c.Client.Typed, *c.pod); err != nil {
		return 0, err
	}
	env, err := c.environ()
	if err != nil {
		return 0, err
	}
	command := process.Command(c.Command.Env, c.Command.Args[0], c.arguments()...)
	if command.Err != nil {
		return 0, command.Err
	}
	launch := Launch{Program: command.Path, Dir: c.Dir, Hostname: c.Pod, Mounts: slices.Concat(c.Files, c.volumes.mounts)}
	if c.Isolated {
		launch.SocketDir, launch.Inbound, launch.Outbound = c.dir, c.ports, c.outboundPorts()
	}
	encoded, err := json.Marshal(launch)
	if err != nil {
		return 0, err
	}
	cmd := reexec.Command(reexec.Self, reexec.HostLauncher)
	cmd.Args, cmd.Env = slices.Concat(cmd.Args, []string{string(encoded)}, command.Args), env
	cmd.SysProcAttr = namespaces(c.Isolated)
	cmd.Stdout = output{c.Stdout, func(data []byte) { c.log(a, control.FromHost{Stdout: data}) }}
	cmd.Stderr = output{c.Stderr, func(data []byte) { c.log(a, control.FromHost{Stderr: data}) }}

	running, exited := context.WithCancel(alive)
	defer exited()
	go c.watchForStart(running, a)
	return process.Supervise(a.wanted, alive, cmd, c.Foreground)
}

func (c *container) arguments() []string {
	args := slices.Clone(c.Command.Args[1:])
	if !c.AddArgs {
		return args
	}
	added := c.Args
	if len(added) == 0 {
		added = c.DefaultArgs
	}
	for _, arg := range added {
		// A leader exits if a breakpoint keeps it from renewing its lease.
		if c.Debugger {
			arg = electionFlag.ReplaceAllString(arg, "$1=false")
		}
		args = append(args, arg)
	}
	return args
}

// environ returns the user's variables, then the container's, and then those that lead to the cluster from here.
func (c *container) environ() ([]string, error) {
	env := slices.Clone(c.Command.Env)
	for _, variable := range slices.Concat(c.ImageEnv, c.Env) {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(machinesOwn, name) {
			env = append(env, variable)
		}
	}
	// controller-runtime looks for its certificates beneath TMPDIR.
	if slices.ContainsFunc(c.volumes.mounts, func(m Mount) bool { return strings.HasPrefix(m.Target, "/tmp/") }) {
		env = append(env, "TMPDIR=/tmp")
	}
	if !c.NoProxy {
		env = append(env, c.proxy.Variables()...)
	}
	kubeconfig := filepath.Join(c.volumes.dir, "kubeconfig")
	return append(env,
		"KUBECONFIG="+kubeconfig, "HOSTNAME="+c.Pod, "SEATRIAL_PROXY="+c.proxy.URL(),
		"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT="+strconv.Itoa(portOf(c.Client.REST.Host)),
	), c.writeKubeconfig(kubeconfig)
}

// writeKubeconfig writes one with the pod's own token, by which the API server knows the pod's requests.
func (c *container) writeKubeconfig(path string) error {
	const name = "pod"
	cluster := &clientcmdapi.Cluster{Server: c.Client.REST.Host, CertificateAuthorityData: c.Client.REST.CAData}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {TokenFile: c.volumes.find(accountDir + "/token")}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: c.Deployment.Namespace}},
		CurrentContext: name,
	}, path)
}
