package environment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/dump"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/watch"
)

const shownLogLines = 20

func needsEmbedded(at input.Position, what, provider string) error {
	return input.Errorf(at, "%s needs the embedded cluster, whose nodes can hand a container to this machine, and not the provider %s",
		what, provider)
}

func checkHostCommands(p *project.Project) error {
	for _, component := range p.Components {
		if component.Host != nil && !p.Traits().HostCommands {
			return needsEmbedded(component.Host.At, `"host"`, p.Cluster.Provider)
		}
	}
	return nil
}

// declaredCommands returns those of the project's components, without their variables.
func (e *Environment) declaredCommands(p *project.Project) []host.Command {
	var commands []host.Command
	for _, component := range p.Plan {
		if component.Host == nil {
			continue
		}
		pod := corev1.PodTemplateSpec{Spec: component.OnHost.PodSpec()}
		pod.Annotations = component.OnHost.PodAnnotations()
		container := host.MainContainer(pod, p.ImageNames())
		commands = append(commands, host.Command{
			Deployment: types.NamespacedName{Namespace: component.RefTo(component.OnHost).Namespace, Name: component.OnHost.GetName()},
			Container:  container.Name, Image: container.Image,
			Args: []string{"/bin/sh", "-c", component.Host.Script, "sh"}, AddArgs: true, Dir: p.Dir,
			Sources: watch.SourceScope(p.Config), Declared: true, Isolated: e.lifetime == Separate, StartLimit: component.Timeout,
			Hosts: p.Hosts, NoProxy: p.NoProxy,
		})
	}
	return commands
}

// convergeHostCommands comes before the install, so that the first pods are already handed over.
func (e *Environment) convergeHostCommands(ctx context.Context, p *project.Project) error {
	commands, wanted := e.declaredCommands(p), ""
	if len(commands) > 0 {
		wanted = fmt.Sprintf("%.8x", sha256.Sum256([]byte(dump.ForHash([]any{commands, p.Variables}))))
	}
	if wanted == e.state.HostCommands && (wanted == "" || e.hostCommands.Running(ctx)) {
		return nil
	}
	if err := e.hostCommands.Stop(ctx); err != nil {
		return err
	}
	earlier := e.state.OnHost
	e.state.HostCommands, e.state.OnHost = wanted, nil
	environ, err := e.commandEnv(installKubeconfig, "")
	if err != nil {
		return err
	}
	for i := range commands {
		commands[i].Env = environ
		e.state.OnHost = append(e.state.OnHost, commands[i].Deployment)
	}
	if e.hostCommands.Commands = commands; len(commands) > 0 {
		if err := e.hostCommands.Start(ctx, nil); err != nil {
			return err
		}
	}
	for _, deployment := range earlier {
		if slices.Contains(e.state.OnHost, deployment) {
			continue
		}
		if err := operator.ReplacePods(ctx, e.client.Typed, deployment); err != nil {
			return err
		}
	}
	return nil
}

// refreshHostCommands makes the commands on this machine run the present sources, as a new image would make a pod.
// Before an install, a declared command that has failed is no error if the install may mend that.
func (e *Environment) refreshHostCommands(ctx context.Context, p *project.Project, beforeInstall bool) ([]host.Status, error) {
	all := host.Refresh(ctx, e.dir, beforeInstall)
	var errs []error
	for _, status := range all {
		subject := "the command in the place of " + status.Deployment.String()
		if status.Restarted {
			e.Emit(event.Note{Text: subject + " was started again"})
		}
		if status.Warning != "" && !beforeInstall {
			e.Emit(event.Warning{Text: subject + ": " + status.Warning})
		}
		mayMend := beforeInstall && status.Declared && (!status.Restarted || p.Inputs == "" || p.Inputs != e.state.Installed.Inputs)
		if status.Failure != "" && !mayMend {
			secretwatch.Sync(ctx, e.client, e.secrets) // Its output may have one.
			errs = append(errs, fmt.Errorf("%s is not running: %s%s", subject, status.Failure, indentLines(status.Output)))
		}
	}
	return all, errors.Join(errs...)
}

func indentLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.TrimRight("\n  "+strings.Join(lines[max(0, len(lines)-shownLogLines):], "\n  "), "\n ")
}

// idleImages returns the built images that no pod runs because a command has taken their place. They are not built
// again, since that would double each build.
func (e *Environment) idleImages(ctx context.Context, p *project.Project, commands []host.Status) (imageset.Set, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	pods, err := e.client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var idle imageset.Set
	for _, command := range commands {
		built, isBuilt := e.state.Images.Running(command.Image)
		isIt := func(name string) bool { _, matches := imageset.Set{built}.Match(name); return matches }
		isBase := slices.ContainsFunc(p.Images, func(spec config.Image) bool { return isIt(spec.Base) })
		runsIt := func(pod corev1.Pod) bool {
			isClaimed := pod.Namespace == command.Deployment.Namespace && kube.DeploymentOf(&pod) == command.Deployment.Name
			return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
				return isIt(c.Image) && (!isClaimed || c.Name != command.Container)
			})
		}
		if !isBuilt || command.Declared || isBase || slices.ContainsFunc(pods.Items, runsIt) {
			continue
		}
		idle = append(idle, built)
		e.Emit(event.Note{Text: fmt.Sprintf("a command runs in the place of %s, so %s is not built", command.Deployment, built.Name)})
	}
	return idle, nil
}
