package environment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/watch"
)

const (
	// startLimit is how long tests wait for a command that may be a shell, and so never show a sign of life.
	startLimit = 20 * time.Second
	// returnLimit is how long the Deployment's own pod is waited for.
	returnLimit = 30 * time.Second
)

// Replacement is a command to run in the place of a Deployment.
type Replacement struct {
	// Name is NAMESPACE/NAME, a Deployment's name alone, or that of a component with one Deployment.
	Name string
	// Flag is how the user has asked for this.
	Flag           string
	Stdout, Stderr io.Writer
	// Complete gets a command that has all but its Args.
	Complete func(ctx context.Context, p *project.Project, command *host.Command) error
}

// InsteadOf runs a command in the place of a Deployment until it exits or ctx ends, and returns its status.
// If the folder's environment is not up, it starts that, so that other commands can use it meanwhile.
func (m Manager) InsteadOf(ctx context.Context, dir string, replacement Replacement) (int, error) {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return 0, err
	}
	if !p.Traits().HostCommands {
		return 0, needsEmbedded(input.Position{}, replacement.Flag, p.Cluster.Provider)
	}
	e, err := m.findUp(p.Dir)
	if err != nil {
		return 0, err
	}
	if e != nil && e.isCurrent(ctx) {
		e.joined = true
		return e.runInsteadOf(ctx, p, replacement)
	}
	if err := m.Render(ctx, p); err != nil {
		return 0, err
	}
	if e, err = m.Open(ctx, p, Session); err != nil {
		return 0, err
	}
	if err := e.Converge(ctx, p); err != nil {
		return 0, errors.Join(err, e.Close(ctx))
	}
	status, err := e.runInsteadOf(ctx, p, replacement)
	return status, errors.Join(err, e.Close(ctx))
}

func (e *Environment) runInsteadOf(ctx context.Context, p *project.Project, replacement Replacement) (status int, err error) {
	err = e.WhileUp(ctx, func(alive context.Context) error {
		runner, err := e.newRunner(alive, p, replacement)
		if err != nil {
			return err
		}
		if err := runner.Start(alive); err != nil {
			return err
		}
		defer runner.Close()
		status, err = runner.Wait(alive)
		if e.isUp() && !e.EndsOnClose() {
			e.manager.warn(e.giveBack(context.WithoutCancel(ctx), runner))
		}
		return err
	})
	return status, err
}

func (e *Environment) newRunner(ctx context.Context, p *project.Project, replacement Replacement) (*host.Runner, error) {
	deployment, err := e.findDeployment(ctx, replacement.Name)
	if err != nil {
		return nil, err
	}
	name := types.NamespacedName{Namespace: deployment.Namespace, Name: deployment.Name}
	if *deployment.Spec.Replicas == 0 {
		return nil, input.Errorf(input.Position{}, "%s has no replicas, so there is no pod whose place to take; scale it to 1", name)
	}
	environ, err := e.commandEnv(usersKubeconfig, "")
	if err != nil {
		return nil, err
	}
	container := host.MainContainer(deployment.Spec.Template, e.state.Images)
	runner := &host.Runner{
		Command: host.Command{
			Deployment: name, Container: container.Name, Image: container.Image, Env: append(environ, "SEATRIAL_PROJECT="+p.Dir),
			Sources: watch.SourceScope(p.Config), StartLimit: startLimit, Hosts: e.state.Hosts, NoProxy: e.state.NoProxy,
		},
		Client: e.client, ClusterDir: e.dir, Stdout: replacement.Stdout, Stderr: replacement.Stderr, Emit: e.Emit,
	}
	if runner.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if err := replacement.Complete(ctx, p, &runner.Command); err != nil {
		return nil, err
	}
	runner.Foreground = !runner.Debugger
	ports, err := runner.PortsOf(ctx, deployment.Spec.Template)
	if err != nil {
		return nil, err
	}
	if err := host.CheckUnclaimed(ctx, e.dir, name); err != nil {
		return nil, err
	}
	if err := runner.CheckPorts(ctx, ports); err != nil {
		return nil, err
	}
	e.describeRunner(runner, ports, container)
	return runner, nil
}

func (e *Environment) describeRunner(runner *host.Runner, ports []int, container corev1.Container) {
	e.Emit(event.Note{Text: fmt.Sprintf("taking the place of the container %s in %s", container.Name, runner.Deployment)})
	for _, port := range ports {
		e.Emit(event.Note{Text: fmt.Sprintf("the pod's port %d leads to localhost:%d", port, runner.LocalPort(port))})
	}
	if args := kube.Arguments(container); len(args) > 0 && !runner.AddArgs {
		e.Emit(event.Note{Text: "--with-args would add the container's arguments: " + strings.Join(args, " ")})
	}
}

// giveBack returns once the Deployment has a ready pod of its own again.
func (e *Environment) giveBack(ctx context.Context, runner *host.Runner) error {
	runner.Release()
	ctx, cancel := loadaware.WithTimeout(ctx, returnLimit)
	defer cancel()
	name := runner.Deployment
	isHandedOver := func(status corev1.ContainerStatus) bool { return status.ImageID == imageset.HostID }
	query := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: name.Namespace}
	return e.manager.Emit.Step("bring back "+name.String(), func() (string, error) {
		if _, err := e.client.Typed.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{}); err != nil {
			return "", err
		}
		err := kube.UntilTyped(ctx, e.client, query, func(pods []corev1.Pod) (bool, error) {
			return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				isOwn := pod.DeletionTimestamp == nil && !slices.ContainsFunc(pod.Status.ContainerStatuses, isHandedOver)
				return kube.DeploymentOf(&pod) == name.Name && isOwn && podutils.IsPodReady(&pod)
			}), nil
		})
		if err != nil {
			return "", fmt.Errorf("%s has its own pod again, but that is not ready yet; see `seatrial logs`", name)
		}
		return "", nil
	})
}

// findDeployment takes a Replacement's Name. A component wins over a Deployment of the same name.
func (e *Environment) findDeployment(ctx context.Context, name string) (appsv1.Deployment, error) {
	all, err := e.client.Typed.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return appsv1.Deployment{}, err
	}
	isNamed := func(d appsv1.Deployment) bool { return name == d.Name || name == d.Namespace+"/"+d.Name }
	problem := fmt.Sprintf("there is no Deployment or component %q", name)
	if slices.Contains(e.state.ComponentNames(), name) {
		objects, err := install.ObjectsOf(ctx, e.client, e.installID(), name)
		if err != nil {
			return appsv1.Deployment{}, err
		}
		problem = fmt.Sprintf("the component %q has no Deployment", name)
		isNamed = func(d appsv1.Deployment) bool {
			return slices.ContainsFunc(objects, func(o corev1.ObjectReference) bool {
				return o.Kind == "Deployment" && o.Namespace == d.Namespace && o.Name == d.Name
			})
		}
	}
	choices := slices.DeleteFunc(slices.Clone(all.Items), func(d appsv1.Deployment) bool { return !isNamed(d) })
	switch len(choices) {
	case 1:
		return choices[0], nil
	case 0:
		choices = all.Items
	default:
		problem = fmt.Sprintf("%q stands for several Deployments", name)
	}
	if len(choices) == 0 {
		return appsv1.Deployment{}, input.Errorf(input.Position{}, `%s, and the cluster has no Deployment; for an operator without one, `+
			`give a component the key "host"`, problem)
	}
	list := ""
	for _, choice := range choices {
		list += "\n  " + choice.Namespace + "/" + choice.Name
	}
	return appsv1.Deployment{}, input.Errorf(input.Position{}, "%s; name one of these:%s", problem, list)
}
