package host

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestOnlyTheContainersOwnPortsLeadToTheCommand(t *testing.T) {
	const text = `
pod:
  metadata: {labels: {app: a}}
  spec:
    containers:
      - name: manager
        command: [/manager, --metrics-bind-address=127.0.0.1:8080]
        args: [--health-probe-bind-address, ":8081", --database-port=5432, --metrics-secure-port=0]
        ports: [{containerPort: 9443, protocol: TCP}, {containerPort: 53, protocol: UDP}]
      - {name: proxy, ports: [{containerPort: 8443, protocol: TCP}]}
services:
  - spec:
      selector: {app: a}
      ports: [{targetPort: 8443, protocol: TCP}, {targetPort: 7000, protocol: TCP}, {targetPort: named, protocol: TCP}]
  - spec: {selector: {app: b}, ports: [{targetPort: 7001, protocol: TCP}]}
  - spec: {ports: [{targetPort: 7002, protocol: TCP}]}
`
	var given struct {
		Pod      corev1.PodTemplateSpec
		Services []corev1.Service
	}
	if err := yaml.Unmarshal([]byte(text), &given); err != nil {
		t.Fatal(err)
	}
	if got, want := servedPorts(given.Pod, "manager", given.Services), []int{7000, 8080, 8081, 9443}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADebuggedProgramIsNotElected(t *testing.T) {
	c := container{Runner: &Runner{Command: Command{Args: []string{"dlv", "--"}, AddArgs: true, Debugger: true}}}
	c.Args = []string{"--leader-elect", "-enable-leader-election=true", "--leader-election-id=a"}
	want := []string{"--", "--leader-elect=false", "-enable-leader-election=false", "--leader-election-id=a"}
	if got := c.arguments(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
