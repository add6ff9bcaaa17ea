package controllermanager

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/project/input"
)

const nameSuffix = "-controller"

// Chosen is a controller manager that runs only some controllers, in the process of an API server.
type Chosen struct{ manager *Manager }

// Host is what the controllers get from their API server.
type Host struct {
	// Config may do anything.
	Config *rest.Config
	// CAFile lets a client verify the server.
	CAFile                string
	ServiceAccountKeyFile string
}

// Choose takes what kube-controller-manager's --controllers takes, and also "gc" and names without
// "-controller". Call it before the API server's flags are parsed, since the two share the feature gates.
func Choose(controllers []string) (*Chosen, error) {
	resolved, err := resolve(controllers)
	if err != nil {
		return nil, err
	}
	manager, err := New([]string{"--controllers=" + strings.Join(resolved, ","), "--leader-elect=false", "--secure-port=0"})
	if err != nil {
		return nil, err
	}
	return &Chosen{manager}, nil
}

func resolve(controllers []string) ([]string, error) {
	known := app.ControllerAliases()
	known["gc"], known["*"] = names.GarbageCollectorController, "*"
	var short []string
	for _, name := range app.KnownControllers() {
		short = append(short, strings.TrimSuffix(name, nameSuffix))
		known[name], known[strings.TrimSuffix(name, nameSuffix)] = name, name
	}
	var resolved []string
	for _, given := range controllers {
		name, isOff := strings.CutPrefix(given, "-")
		full, isKnown := known[name]
		if !isKnown {
			return nil, fmt.Errorf("--controllers: unknown controller %q%s\nthe controllers are: gc, %s",
				name, input.Suggest(name, slices.Sorted(maps.Keys(known))), strings.Join(short, ", "))
		}
		if isOff {
			full = "-" + full
		}
		resolved = append(resolved, full)
	}
	return resolved, nil
}

// Run runs the controllers until ctx ends. The tracker must be among the API server's admission plugins.
func (c *Chosen) Run(ctx context.Context, host Host, tracker *fastpath.NamespaceTracker) error {
	o := c.manager.options
	// With an address, upstream looks for no kubeconfig.
	o.Master = host.Config.Host
	o.SAController.RootCAFile, o.SAController.ServiceAccountKeyFile = host.CAFile, host.ServiceAccountKeyFile
	completed, err := c.manager.config(ctx)
	if err != nil {
		return err
	}
	config := rest.CopyConfig(host.Config)
	// Webhooks see the usual name. The group stands in for the roles of each controller's service account.
	config.Impersonate = rest.ImpersonationConfig{UserName: user.KubeControllerManager, Groups: []string{user.SystemPrivilegedGroup}}
	config.UserAgent = ""
	completed.Kubeconfig = config
	completed.Client, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return run(ctx, completed, []string{names.GarbageCollectorController}, func(shared app.ControllerContext) ([]controller, error) {
		return buildChosen(ctx, shared, tracker)
	})
}

// buildChosen is buildOwn for those that are enabled.
func buildChosen(ctx context.Context, shared app.ControllerContext, tracker *fastpath.NamespaceTracker) ([]controller, error) {
	discovery, err := newDiscovery(shared)
	if err != nil {
		return nil, err
	}
	descriptors := app.NewControllerDescriptors()
	var built []controller
	for name, build := range map[string]func() (controller, error){
		names.ServiceAccountTokenController: func() (controller, error) { return newTokenController(ctx, shared) },
		names.GarbageCollectorController:    func() (controller, error) { return newGarbageCollector(ctx, shared, discovery) },
		names.NamespaceController: func() (controller, error) {
			// The store may be older than this server, or shared with another.
			return newNamespaceDeleter(shared, fastpath.NamespaceDeleter{Discovery: discovery, Tracker: tracker, AllResources: true})
		},
	} {
		if !shared.IsControllerEnabled(descriptors[name]) {
			continue
		}
		one, err := build()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		built = append(built, one)
	}
	return built, nil
}
